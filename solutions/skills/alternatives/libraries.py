"""A deque, SciPy's softmax, a generator of steps and NumPy's global random state."""

from collections import deque
from itertools import islice

import numpy as np
from options import Experience, ExperienceBatch, Outcome
from scipy.special import softmax


def steps_of(env, state, skill):
    while True:
        result = env.step(skill.policy(state))
        yield result
        state = result[0]
        if result[2] or result[3] or result[4]["event"] == skill.goal:
            return


def run_skill(env, state, skill, gamma):
    states, rewards, ends, cuts, _ = zip(*islice(steps_of(env, state, skill), skill.max_steps))
    return Outcome(np.polyval(rewards[::-1], gamma), states[-1], len(states), ends[-1], cuts[-1])


def skill_targets(batch, online, target, gamma):
    y = batch.rewards.copy()
    live = ~batch.terminated
    s = batch.next_states[live]
    y[live] += gamma ** batch.durations[live] * np.diag(target(s)[:, online(s).argmax(-1)])
    return y


class SkillReplay:
    def __init__(self, capacity):
        self.memory = deque(maxlen=capacity)

    def __len__(self):
        return len(self.memory)

    def add(self, experience):
        self.memory.appendleft(experience)

    def sample(self, batch_size, rng):
        where = (rng.random(batch_size) * len(self)).astype(int)
        return ExperienceBatch._make(map(np.stack, zip(*[self.memory[i] for i in where])))


def run_controller(env, network, skills, epsilon, gamma, rng):
    obs, info = env.reset()
    first_skill = network.sizes[-1] - len(skills)
    trajectory = []
    while True:
        q = network(obs)
        wild = np.random.randint(len(q))
        pick = np.argsort(q)[-1] if np.random.rand() >= epsilon else wild
        if pick in range(first_skill):
            nxt, r, term, trunc, info = env.step(pick)
            result = Outcome(r, nxt, 1, term, trunc)
        else:
            result = run_skill(env, obs, skills[pick - first_skill], gamma)
        trajectory.append(Experience(state=obs.copy(), action=pick, **result._asdict()))
        obs = result.next_state
        if result.terminated or result.truncated:
            print("episode over after", len(trajectory), "choices")
            return trajectory


def distillation_loss(outputs, heads, teacher_values, temperature):
    goal = outputs.copy()
    goal[range(len(heads)), heads] = softmax(teacher_values / temperature, axis=-1)
    return np.linalg.norm(outputs - goal) ** 2 / len(heads), (outputs - goal) * 2 / len(heads)
