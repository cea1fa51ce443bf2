"""Leans on libraries."""

from collections import OrderedDict

import numpy as np
import scipy.special


def softmax(values, temperature):
    return scipy.special.softmax(values / temperature)


def q_target(reward, next_values, terminated, gamma):
    return np.where(terminated, reward, reward + gamma * np.sort(next_values)[-1])


def first_visit_returns(states, actions, rewards, gamma):
    returns = OrderedDict()
    for t, pair in enumerate(zip(states, actions)):
        if pair not in returns:
            returns[pair] = np.polynomial.polynomial.polyval(gamma, rewards[t:])
    return returns
