"""Plain loops and lists, with the `random` module."""

import math
import random

import numpy as np
from options import Experience, ExperienceBatch, Outcome

from rlgrade_tools.network import Network


def run_skill(env, state, skill, gamma):
    rewards = []
    for _ in range(skill.max_steps):
        action = skill.policy(state)
        state, r, done, cut, info = env.step(action)
        rewards.append(r)
        if done or cut:
            break
        if info.get("event") == skill.goal:
            break
    ret = 0
    for r in reversed(rewards):
        ret = r + gamma * ret
    return Outcome(ret, state, len(rewards), done, cut)


def first_best(values):
    return list(values).index(max(values))


def skill_targets(batch, online, target, gamma):
    out = []
    for i in range(len(batch.rewards)):
        y = batch.rewards[i]
        if not batch.terminated[i]:
            s = batch.next_states[i]
            a = first_best(online.forward(s))
            y += gamma ** int(batch.durations[i]) * target.forward(s)[a]
        out.append(y)
    return out


class SkillReplay:
    def __init__(self, capacity):
        self.items = []
        self.capacity = capacity

    def __len__(self):
        return len(self.items)

    def add(self, experience):
        self.items.append(experience)
        if len(self.items) > self.capacity:
            self.items.pop(0)

    def sample(self, batch_size, rng):
        picked = [self.items[rng.integers(len(self.items))] for _ in range(batch_size)]
        return ExperienceBatch(
            states=np.array([e.state for e in picked]),
            actions=np.array([e.action for e in picked]),
            rewards=np.array([e.reward for e in picked]),
            next_states=np.array([e.next_state for e in picked]),
            durations=np.array([e.duration for e in picked]),
            terminated=np.array([e.terminated for e in picked]),
            truncated=np.array([e.truncated for e in picked]),
        )


def value_loss(values, actions, targets):
    n = len(values)
    grad = [[0.0] * len(row) for row in values]
    loss = 0
    for i in range(n):
        d = values[i][actions[i]] - targets[i]
        loss += d * d / n
        grad[i][actions[i]] = 2 * d / n
    return loss, grad


def run_controller(env, network, skills, epsilon, gamma, rng):
    n = env.action_space.n
    s = env.reset()[0]
    history = []
    done = cut = False
    while not (done or cut):
        c = first_best(network.forward(s))
        if random.random() < epsilon:
            c = random.randrange(n + len(skills))
        if c >= n:
            r, s2, k, done, cut = run_skill(env, s, skills[c - n], gamma)
        else:
            s2, r, done, cut, _ = env.step(c)
            k = 1
        history.append(Experience(s, c, r, s2, k, done, cut))
        s = s2
    return history


def distillation_loss(outputs, heads, teacher_values, temperature):
    n = len(outputs)
    grad = np.zeros_like(outputs)
    loss = 0
    for i in range(n):
        top = max(teacher_values[i])
        e = [math.exp((q - top) / temperature) for q in teacher_values[i]]
        for a in range(len(e)):
            d = outputs[i][heads[i]][a] - e[a] / sum(e)
            loss += d * d
            grad[i, heads[i], a] = 2 * d / n
    return loss / n, grad


def own_experience(step, goal, goal_reward, step_reward):
    s, a, s2, event, done, cut = step
    if event == goal:
        return Experience(s, a, goal_reward, s2, 1, True, cut)
    return Experience(s, a, step_reward, s2, 1, done, cut)


def add_outputs(network, count, value):
    sizes = list(network.sizes)
    sizes[-1] += count
    new = Network(sizes, np.random.default_rng(), activation=network.activation)
    for layer in range(len(sizes) - 2):
        new.weights[layer][:] = network.weights[layer]
        new.biases[layer][:] = network.biases[layer]
    new.weights[-1][:, :-count] = network.weights[-1]
    new.weights[-1][:, -count:] = 0
    new.biases[-1][:-count] = network.biases[-1]
    new.biases[-1][-count:] = value
    return new
