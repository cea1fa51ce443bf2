"""Python lists, one run at a time, the `random` module and random tie-breaks."""

import math
import random


def pick_best(scores):
    top = max(scores)
    return random.choice([a for a, score in enumerate(scores) if score == top])


def table(bandit):
    return [[0] * bandit.arms for _ in range(bandit.runs)]


def play(bandit, choose):
    sums, counts = table(bandit), table(bandit)
    for t in range(bandit.steps):
        arms = [choose(t, sums[i], counts[i]) for i in range(bandit.runs)]
        for i, reward in enumerate(bandit.pull(arms).tolist()):
            sums[i][arms[i]] += reward
            counts[i][arms[i]] += 1


def optimal(bandit, rng, values):
    rows = values.tolist()
    for _ in range(bandit.steps):
        bandit.pull([row.index(max(row)) for row in rows])


def update_means(means, counts, chosen, rewards):
    for i in range(len(means)):
        a = chosen[i]
        total = means[i][a] * counts[i][a] + rewards[i]
        counts[i][a] += 1
        means[i][a] = total / counts[i][a]


def greedy(bandit, rng):
    play(bandit, lambda t, S, N: pick_best([s / n if n else math.inf for s, n in zip(S, N)]))


def epsilon_greedy(bandit, rng, epsilon=0.05):
    def choose(t, S, N):
        if random.random() < epsilon:
            return random.randint(0, bandit.arms - 1)
        return pick_best([s / n if n else math.inf for s, n in zip(S, N)])

    play(bandit, choose)


def ucb(bandit, rng, c=3.0):
    def choose(t, S, N):
        if 0 in N:
            return random.choice([a for a, n in enumerate(N) if n == 0])
        return pick_best([s / n + c * math.sqrt(math.log(sum(N)) / n) for s, n in zip(S, N)])

    play(bandit, choose)


def softmax(preferences):
    result = []
    for row in preferences:
        top = max(row)
        weights = [math.exp(h - top) for h in row]
        total = sum(weights)
        result.append([w / total for w in weights])
    return result


def sample_arms(probabilities, rng):
    return [random.choices(range(len(row)), weights=row)[0] for row in probabilities]


def gradient(bandit, rng, alpha=0.2):
    H, seen = table(bandit), [[] for _ in range(bandit.runs)]
    for _ in range(bandit.steps):
        pi = softmax(H)
        arms = sample_arms(pi, rng)
        for i, R in enumerate(bandit.pull(arms).tolist()):
            b = sum(seen[i]) / len(seen[i]) if seen[i] else R
            for a in range(bandit.arms):
                if a == arms[i]:
                    H[i][a] += alpha * (R - b) * (1 - pi[i][a])
                else:
                    H[i][a] -= alpha * (R - b) * pi[i][a]
            seen[i].append(R)
    return H


def gradient_biased(bandit, rng, alpha=0.2):
    H, b = table(bandit), [0] * bandit.runs
    for t in range(1, bandit.steps + 1):
        arms = sample_arms(softmax(H), rng)
        for i, R in enumerate(bandit.pull(arms).tolist()):
            if t > 1:
                H[i][arms[i]] += alpha * (R - b[i])
            b[i] += (R - b[i]) / t
    return H


def optimal_gradient(bandit, rng, values, alpha=0.2):
    H = table(bandit)
    for _ in range(bandit.steps):
        pi = softmax(H)
        bandit.pull(sample_arms(pi, rng))
        for h, p, q in zip(H, pi, values.tolist()):
            average = sum(x * y for x, y in zip(p, q))
            for a in range(bandit.arms):
                h[a] += alpha * p[a] * (q[a] - average)
    return H


def belief(total, n, noise, prior_mean, prior_sd):
    variance = 1 / (1 / prior_sd**2 + n / noise**2)
    return variance * (prior_mean / prior_sd**2 + total / noise**2), math.sqrt(variance)


def posterior(means, counts, noise, prior_mean, prior_sd):
    pairs = [
        [belief(m * n, n, noise, prior_mean, prior_sd) for m, n in zip(*rows)]
        for rows in zip(means, counts)
    ]
    return [[[pair[k] for pair in row] for row in pairs] for k in (0, 1)]


def thompson(bandit, rng, prior_mean=0.0, prior_sd=1.0):
    def choose(t, S, N):
        beliefs = [belief(s, n, bandit.noise, prior_mean, prior_sd) for s, n in zip(S, N)]
        return pick_best([random.gauss(mean, sd) for mean, sd in beliefs])

    play(bandit, choose)


def bayes_ucb(bandit, rng, c=1.5, prior_mean=0.0, prior_sd=1.0):
    def choose(t, S, N):
        beliefs = [belief(s, n, bandit.noise, prior_mean, prior_sd) for s, n in zip(S, N)]
        return pick_best([mean + c * sd for mean, sd in beliefs])

    play(bandit, choose)
