"""Recursion, looking ahead, a controller that needs no `run_skill`, and a loss head by head."""

import numpy as np
from options import Experience, ExperienceBatch, Outcome


def run_skill(env, state, skill, gamma):
    def rest(action, left):
        after, reward, terminated, truncated, info = env.step(action)
        upcoming = skill.policy(after)
        if left == 1 or terminated or truncated or skill.goal == info["event"]:
            return Outcome(reward, after, 1, terminated, truncated)
        tail = rest(upcoming, left - 1)
        return tail._replace(reward=reward + gamma * tail.reward, duration=tail.duration + 1)

    return rest(skill.policy(state), skill.max_steps)


class SkillReplay:
    def __init__(self, capacity):
        self.capacity, self.by_time, self.clock = capacity, {}, 0

    def __len__(self):
        return len(self.by_time)

    def add(self, experience):
        self.by_time[self.clock] = experience
        self.by_time.pop(self.clock - self.capacity, None)
        self.clock += 1

    def sample(self, batch_size, rng):
        counts = rng.multinomial(batch_size, np.ones(len(self)) / len(self))
        rows = [e for e, n in zip(self.by_time.values(), counts) for _ in range(n)]
        return ExperienceBatch(*[np.array([row[i] for row in rows]) for i in range(7)])


def run_controller(env, network, skills, epsilon, gamma, rng):
    n = env.action_space.n
    state, _ = env.reset()
    found, choice = [], None
    while True:
        if choice is None:
            start, rewards = state, []
            explore = rng.binomial(1, epsilon)
            choice = np.argmax(rng.random(n + len(skills)) if explore else network(state))
        skill = skills[choice - n] if choice >= n else None
        state, reward, terminated, truncated, info = env.step(
            skill.policy(state) if skill else choice
        )
        rewards.append(reward)
        over = terminated or truncated
        if over or not skill or info["event"] == skill.goal or len(rewards) == skill.max_steps:
            total = sum(r * gamma**j for j, r in enumerate(rewards))
            found.append(
                Experience(start, choice, total, state, len(rewards), terminated, truncated)
            )
            choice = None
        if over:
            return found


def distillation_loss(outputs, heads, teacher_values, temperature):
    gaps = (teacher_values[:, None, :] - teacher_values[:, :, None]) / temperature
    p = 1 / np.exp(np.minimum(gaps, 500)).sum(2)
    grad, loss = np.zeros(outputs.shape), 0.0
    for head in set(heads):
        mine = heads == head
        d = outputs[mine, head] - p[mine]
        loss += np.vdot(d, d)
        grad[mine, head] = 2 * d
    return [loss / len(heads), grad / len(heads)]
