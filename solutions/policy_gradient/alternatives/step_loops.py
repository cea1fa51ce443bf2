"""The returns straight from their definitions, in plain Python."""

import math

import numpy as np


def discounted_returns(rewards, gamma):
    result = []
    for game in rewards:
        values = []
        for t in range(len(game)):
            total = 0
            for k in range(t, len(game)):
                total += gamma ** (k - t) * game[k]
            values.append(total)
        result.append(np.array(values))
    return result


def normalize_returns(returns):
    result = []
    everything = [value for game in returns for value in game]
    mean = sum(everything) / len(everything)
    std = math.sqrt(sum((value - mean) ** 2 for value in everything) / len(everything))
    for game in returns:
        if std == 0:
            result.append(np.zeros(len(game)))
        else:
            result.append(np.array([(value - mean) / std for value in game]))
    return result
