"""Train with your PPO: what the baseline does, what the clipping does, and a pendulum swung up."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from ppo_types import Settings
from torch import Tensor, nn
from tqdm import tqdm

from rlgrade_tools import plots
from rlgrade_tools.arrays import FloatArray

CART_POLE, PENDULUM = "CartPole-v1", "Pendulum-v1"
SETTINGS = {
    CART_POLE: Settings(iterations=35, rollout_steps=1024, gamma=0.99, lam=0.95),
    PENDULUM: Settings(iterations=60, rollout_steps=2048, gamma=0.9, lam=0.95),
}
LEARNING_RATE = 1e-3
HIDDEN = 64
CLIPS = {"clipped at 0.2": 0.2, "not clipped": 1e9}
SEEDS = range(3)
TEST_EPISODES = 100
# The variance is measured part of the way through training, over this many rollouts.
VARIANCE_AFTER, VARIANCE_ROLLOUTS = 6, 30
THOUSANDS = "steps (thousands)"
LAMBDAS = (1.0, 0.95, 0.8, 0.0)


class Watched(gym.Wrapper[Any, Any, Any, Any]):
    """Notes each episode's return, and calls `before_rollout` at each rollout's first step."""

    def __init__(self, task: str, seed: int, rollout_steps: int) -> None:
        super().__init__(gym.make(task, disable_env_checker=True))
        self.env.reset(seed=seed)
        self.ends: list[int] = []
        self.returns: list[float] = []
        self.before_rollout: Callable[[], object] = lambda: None
        self._rollout_steps, self._steps, self._total = rollout_steps, 0, 0.0

    def step(self, action: Any) -> Any:
        if self._steps % self._rollout_steps == 0:
            self.before_rollout()
        outcome = _, reward, terminated, truncated, _ = self.env.step(action)
        self._steps += 1
        self._total += float(reward)
        if terminated or truncated:
            self.ends.append(self._steps)
            self.returns.append(self._total)
            self._total = 0.0
        return outcome

    def curve(self, steps: FloatArray) -> FloatArray:
        """The mean return of the episodes that ended in the stretch before each of `steps`."""
        stretch = np.searchsorted(steps, self.ends)
        return np.array([np.mean(np.array(self.returns)[stretch == n]) for n in range(len(steps))])


@dataclass(frozen=True)
class Run:
    policy: Any
    critic: nn.Module
    env: Watched
    # The weights of the policy's network at the start of each rollout.
    history: list[dict[str, Tensor]]


def network(inputs: int, outputs: int, gain: float) -> nn.Module:
    """Two tanh layers. A small `gain` makes the first outputs nearly 0."""
    layers = [nn.Linear(inputs, HIDDEN), nn.Linear(HIDDEN, HIDDEN), nn.Linear(HIDDEN, outputs)]
    for layer, scale in zip(layers, (2**0.5, 2**0.5, gain), strict=True):
        nn.init.orthogonal_(layer.weight, scale)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(layers[0], nn.Tanh(), layers[1], nn.Tanh(), layers[2])


def train_one(student: Any, task: str, settings: Settings, seed: int) -> Run:
    torch.manual_seed(seed)
    env = Watched(task, seed, settings.rollout_steps)
    if task == CART_POLE:
        policy, critic = student.CategoricalPolicy(network(4, 2, 0.01)), network(4, 1, 1)
    else:
        policy, critic = student.GaussianPolicy(network(3, 1, 0.01), 1), network(3, 1, 1)
    parameters = nn.ModuleList([policy, critic]).parameters()
    optimizer = torch.optim.Adam(parameters, LEARNING_RATE, eps=1e-5, fused=True)
    run = Run(policy, critic, env, [])
    env.before_rollout = lambda: run.history.append(
        {name: weight.detach().clone() for name, weight in policy.network.named_parameters()}
    )
    student.train(env, policy, critic, optimizer, settings)
    return run


@torch.no_grad()
def final_score(task: str, outputs: Callable[[Tensor], Tensor], seed: int) -> float:
    """The mean return on fresh episodes, always taking the likeliest action."""
    envs: Any = gym.make_vec(task, TEST_EPISODES)
    observations, _ = envs.reset(seed=10**6 + TEST_EPISODES * seed)
    playing, total = np.ones(TEST_EPISODES, dtype=bool), 0.0
    while playing.any():
        output = outputs(torch.from_numpy(observations)).numpy()
        actions = output.argmax(axis=1) if task == CART_POLE else output.clip(-2, 2)
        observations, rewards, terminated, truncated, _ = envs.step(actions)
        total += float(rewards[playing].sum())
        playing &= ~(terminated | truncated)
    return float(total / TEST_EPISODES)


def gradient_variances(student: Any) -> dict[str, float]:
    """The variance of one rollout's policy gradient, summed over the weights of a fixed policy."""
    settings = SETTINGS[CART_POLE]._replace(iterations=VARIANCE_AFTER)
    run = train_one(student, CART_POLE, settings, seed=0)
    observation, _ = run.env.reset()
    estimates: dict[str, list[Tensor]] = {}
    for _ in range(VARIANCE_ROLLOUTS):
        rollout, observation = student.collect_rollout(
            run.env, run.policy, observation, settings.rollout_steps
        )
        with torch.no_grad():
            values = run.critic(rollout.observations)[:, 0]
            next_values = run.critic(rollout.next_observations)[:, 0]
        found = {
            lam: student.gae(rollout, values, next_values, settings.gamma, lam) for lam in LAMBDAS
        }
        weights = {"no baseline": found[1.0][1]}
        weights |= {f"baseline, λ = {lam:g}": found[lam][0] for lam in LAMBDAS}
        log_probs, _ = run.policy.evaluate(rollout.observations, rollout.actions)
        for label, weight in weights.items():
            objective = (log_probs * torch.as_tensor(weight)).mean()
            parts = torch.autograd.grad(objective, [*run.policy.parameters()], retain_graph=True)
            estimates.setdefault(label, []).append(torch.cat([part.ravel() for part in parts]))
    return {label: float(torch.stack(each).var(dim=0).sum()) for label, each in estimates.items()}


@torch.no_grad()
def policy_moves(run: Run) -> FloatArray:
    """How much each update changed the chance of pushing right, on average near upright."""
    spread = torch.tensor([0.5, 0.5, 0.05, 0.5])
    states = spread * torch.randn(500, 4, generator=torch.Generator().manual_seed(0))
    logits = [torch.func.functional_call(run.policy.network, each, states) for each in run.history]
    return torch.stack(logits).softmax(dim=2)[..., 1].diff(dim=0).abs().mean(dim=1).numpy()


def rollout_ends(task: str) -> FloatArray:
    return SETTINGS[task].rollout_steps * np.arange(1.0, SETTINGS[task].iterations + 1)


def draw_baseline(variances: dict[str, float], path: Path) -> None:
    figure, (panel,) = plots.panels(size=(6.4, 2.8))
    colours = [plots.COLOURS[1]] + [plots.COLOURS[0]] * len(LAMBDAS)
    bars = panel.barh(list(variances), list(variances.values()), color=colours)
    panel.bar_label(bars, fmt="%.3g", padding=3)
    panel.invert_yaxis()
    panel.margins(x=0.15)
    panel.set(xlabel="variance of one rollout's gradient", title="One policy, five estimators")
    plots.save(figure, path)


def draw_clipping(runs: dict[str, list[Run]], path: Path) -> None:
    figure, (returns, moves) = plots.panels(columns=2)
    steps = rollout_ends(CART_POLE)
    for (label, group), colour in zip(runs.items(), plots.COLOURS, strict=False):
        for run in group:
            name = label if run is group[0] else None
            returns.plot(steps / 1000, run.env.curve(steps), color=colour, lw=1.2, label=name)
            moves.plot(steps[:-1] / 1000, policy_moves(run), color=colour, lw=1.2)
    returns.set(
        xlabel=THOUSANDS, ylabel="score in training", title="CartPole, a line for each seed"
    )
    moves.set(xlabel=THOUSANDS, ylabel="mean change in π(right)", title="How far one update moves")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    plots.save(figure, path)


def draw_pendulum(run: Run, path: Path) -> None:
    figure, (returns, torques) = plots.panels(columns=2)
    steps = rollout_ends(PENDULUM)
    returns.plot(steps / 1000, run.env.curve(steps))
    returns.set(xlabel=THOUSANDS, ylabel="score in training", title="Pendulum")
    angles, speeds = np.meshgrid(np.linspace(-np.pi, np.pi, 121), np.linspace(-8, 8, 121))
    grid = np.stack([np.cos(angles), np.sin(angles), speeds], axis=-1)
    means = run.policy.network(torch.tensor(grid, dtype=torch.float32)).detach()[..., 0]
    mesh = torques.pcolormesh(np.degrees(angles), speeds, means, cmap="RdBu_r", vmin=-2, vmax=2)
    figure.colorbar(mesh, label="mean torque", extend="both")
    torques.set(xlabel="degrees from upright", ylabel="speed (rad/s)", title="The learned policy")
    plots.save(figure, path)


def run(student: Any, out: Path) -> dict[str, Any]:
    # Networks this small are slower on several threads.
    torch.set_num_threads(1)
    runs: dict[str, list[Run]] = {label: [] for label in CLIPS}
    with tqdm(total=len(CLIPS) * len(SEEDS) + 2, unit="agent", disable=None, leave=False) as bar:
        variances = gradient_variances(student)
        draw_baseline(variances, out / "baseline.png")
        bar.update()
        for label, clip in CLIPS.items():
            for seed in SEEDS:
                settings = SETTINGS[CART_POLE]._replace(clip=clip)
                runs[label].append(train_one(student, CART_POLE, settings, seed))
                bar.update()
        draw_clipping(runs, out / "clipping.png")
        pendulum = train_one(student, PENDULUM, SETTINGS[PENDULUM], seed=0)
        draw_pendulum(pendulum, out / "pendulum.png")
    scores = {
        f"CartPole, {label}": [final_score(CART_POLE, each.policy.network, 0) for each in group]
        for label, group in runs.items()
    }
    scores["Pendulum"] = [final_score(PENDULUM, pendulum.policy.network, 0)]
    print(f"Mean score of each final policy, acting greedily in {TEST_EPISODES} fresh episodes:")
    for label, each in scores.items():
        print(f"  {label:<26}", *(f"{score:6.0f}" for score in each))
    return {"gradient_variance": variances, "final_scores": scores}
