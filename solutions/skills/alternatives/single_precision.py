"""float32 throughout, one-hot masks, and one draw from the whole distribution."""

import numpy as np
from options import Experience, ExperienceBatch, Outcome, Skill

from rlgrade_tools.network import Network

f32 = np.float32


def run_skill(env, state, skill, gamma):
    total, weight, k = f32(0), f32(1), 0
    stop = False
    while not stop:
        state, reward, terminated, truncated, info = env.step(np.int64(skill.policy(state)))
        total += weight * f32(reward)
        weight *= f32(gamma)
        k += 1
        stop = any([terminated, truncated, k >= skill.max_steps, info["event"] == skill.goal])
    return Outcome(total, state.astype(f32), k, np.bool_(terminated), np.bool_(truncated))


def skill_targets(batch, online, target, gamma):
    q = online(batch.next_states).astype(f32)
    last_best = q.shape[1] - 1 - q[:, ::-1].argmax(1)
    v = np.take_along_axis(target(batch.next_states), last_best[:, None], 1)[:, 0]
    y = batch.rewards + (1 - batch.terminated) * np.power(gamma, batch.durations) * v
    return y.astype(f32)


class SkillReplay:
    def __init__(self, capacity):
        self.capacity, self.size, self.cursor = capacity, 0, 0
        self.table = None

    def __len__(self):
        return self.size

    def add(self, experience):
        if self.table is None:
            vector = (f32, (len(experience.state),))
            kinds = [vector, np.int32, f32, vector, np.int16, bool, bool]
            self.table = np.zeros(self.capacity, list(zip(Experience._fields, kinds)))
        self.table[self.cursor] = tuple(experience)
        self.cursor = (self.cursor + 1) % self.capacity
        self.size = min(self.size + 1, self.capacity)

    def sample(self, batch_size, rng):
        rows = self.table[np.sort(rng.choice(self.size, batch_size))]
        return ExperienceBatch(*[rows[name].copy() for name in Experience._fields])


def value_loss(values, actions, targets):
    d = (np.eye(values.shape[1])[actions] * (values - targets[:, None])).astype(f32)
    return (d**2).sum(1).mean(), d * f32(2 / len(d))


def run_controller(env, network, skills, epsilon, gamma, rng):
    menu = [Skill(lambda s, a=a: a, "never", 1) for a in range(env.action_space.n)] + list(skills)
    state, _ = env.reset(seed=int(rng.integers(1000)))
    out = []
    while not out or not (out[-1].terminated or out[-1].truncated):
        q = network(state).astype(f32)
        best = q == q.max()
        choice = rng.choice(len(menu), p=epsilon / len(menu) + (1 - epsilon) * best / best.sum())
        out.append(Experience(state, choice, *run_skill(env, state, menu[choice], gamma)))
        state = out[-1].next_state
    return out


def distillation_loss(outputs, heads, teacher_values, temperature):
    z = teacher_values.astype(f32) / f32(temperature)
    p = np.exp(z - np.logaddexp.reduce(z, axis=1)[:, None])
    mask = np.eye(outputs.shape[1], dtype=f32)[heads][:, :, None]
    d = mask * (outputs.astype(f32) - p[:, None, :])
    return (d * d).sum((1, 2)).mean(), 2 * d / len(d)


def own_experience(step, goal, goal_reward, step_reward):
    hit = np.bool_(step.event == goal)
    reward = f32(hit * goal_reward + ~hit * step_reward)
    s, s2 = step.state.astype(f32), step.next_state.astype(f32)
    return Experience(s, step.action, reward, s2, 1, hit | step.terminated, step.truncated)


def add_outputs(network, count, value):
    ws, bs = list(network.weights), list(network.biases)
    ws[-1] = np.pad(ws[-1], ((0, 0), (0, count)))
    bs[-1] = np.append(bs[-1], [value] * count)
    flat = np.concatenate([np.append(w, b) for w, b in zip(ws, bs)]).astype(f32)
    return Network.from_parameters((*network.sizes[:-1], len(bs[-1])), flat, network.activation)
