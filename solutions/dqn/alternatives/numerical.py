"""SciPy's Huber function, a gradient by central differences, and prints left in."""

import numpy as np
from scipy.special import huber

print("loading dqn.py")


def exploration_rate(step, start, end, hold, decay):
    left = np.clip(hold + decay - step, 0, decay)
    print("steps left", left)
    return end + (start - end) * left / decay


def loss_gradient(q_values, actions, targets, delta=1.0):
    def loss(q):
        return np.mean(huber(delta, targets - q[range(len(q)), actions]))

    gradient = np.zeros_like(q_values)
    for index in np.ndindex(q_values.shape):
        h = np.zeros_like(q_values)
        h[index] = 1e-5
        gradient[index] = (loss(q_values + h) - loss(q_values - h)) / 2e-5
    print(gradient)
    return [loss(q_values), gradient]
