"""The policy, one row at a time."""

import math

import numpy as np


def action_probabilities(network, observations):
    result = []
    for observation in observations:
        logits = network.forward(observation)
        biggest = max(logits)
        exps = [math.exp(logit - biggest) for logit in logits]
        result.append([e / sum(exps) for e in exps])
    return np.array(result)


def sample_actions(probabilities, rng):
    actions = []
    for row in probabilities:
        actions.append(rng.choice(len(row), p=row))
    return np.array(actions)


def log_probability_gradient(probabilities, actions):
    gradient = np.zeros(probabilities.shape)
    for i in range(len(actions)):
        for b in range(len(probabilities[i])):
            if b == actions[i]:
                gradient[i][b] = 1 - probabilities[i][b]
            else:
                gradient[i][b] = -probabilities[i][b]
    return gradient
