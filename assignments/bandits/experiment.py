"""Compare the agents on the same 10,000 bandits, then sweep their parameters."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import PercentFormatter
from tqdm import tqdm

from rlgrade_envs.testbed import Bandit, GaussianTestbed
from rlgrade_tools.arrays import FloatArray
from rlgrade_tools.plots import COLOURS, panels, save

# Lower these if your agents loop over runs in Python and you tire of waiting.
RUNS = 10_000
SWEEP_RUNS = 1_000

ARMS, STEPS, NOISE, SEED = 5, 300, 3.0, 0

LEARNERS = (
    "greedy",
    "epsilon_greedy",
    "ucb",
    "gradient",
    "gradient_biased",
    "thompson",
    "bayes_ucb",
)
ORACLES = ("optimal_gradient", "optimal")
LOOKS: dict[str, dict[str, Any]] = {
    **{name: {"color": colour} for name, colour in zip(LEARNERS, COLOURS, strict=False)},
    "optimal_gradient": {"color": "0.55", "linestyle": "--"},
    "optimal": {"color": "0.15", "linestyle": "--"},
}

# The parameter that is swept, and the powers of two that it takes.
SWEEPS = {
    "epsilon_greedy": ("epsilon", range(-7, 0)),
    "gradient": ("alpha", range(-5, 2)),
    "gradient_biased": ("alpha", range(-5, 2)),
    "ucb": ("c", range(-2, 5)),
    "thompson": ("prior_sd", range(-2, 3)),
    "bayes_ucb": ("c", range(-2, 4)),
}


@dataclass(frozen=True)
class Outcome:
    """One agent's play: two totals for each run, and three means over runs for each step."""

    totals: FloatArray
    regrets: FloatArray
    reward_curve: FloatArray
    regret_curve: FloatArray
    best_curve: FloatArray


def run(student: Any, out: Path) -> dict[str, Any]:
    values = np.random.default_rng(SEED).normal(size=(RUNS, ARMS))
    outcomes = compare(student, values)
    if not outcomes:
        raise NotImplementedError("no agent is written yet")
    print_table(outcomes)
    draw_curves(outcomes, out / "learning.png")
    swept = sweep(student, [name for name in SWEEPS if name in outcomes], values[:SWEEP_RUNS])
    if swept:
        draw_sweep(swept, out / "sweep.png")
    return {
        "runs": RUNS,
        "total_reward": {name: summary(outcome.totals) for name, outcome in outcomes.items()},
        "regret": {name: summary(outcome.regrets) for name, outcome in outcomes.items()},
        "sweep": swept,
    }


def play(
    student: Any, name: str, values: FloatArray, seed: int = SEED, **options: float
) -> Outcome:
    """Play one agent on the bandits whose true values are the rows of `values`."""
    bandit = Bandit(GaussianTestbed(values, STEPS, NOISE), seed)
    known = [values.copy()] if name in ORACLES else []
    getattr(student, name)(bandit, np.random.default_rng(seed + 1), *known, **options)
    chosen, rewards = bandit.history()
    if len(chosen) != STEPS:
        raise ValueError(f"{name} pulled {len(chosen)} times, and there are {STEPS} steps")
    gaps = (values.max(axis=1, keepdims=True) - values)[np.arange(len(values)), chosen]
    return Outcome(
        totals=rewards.sum(axis=0),
        regrets=gaps.sum(axis=0),
        reward_curve=rewards.mean(axis=1),
        regret_curve=gaps.mean(axis=1).cumsum(),
        best_curve=(gaps == 0).mean(axis=1),
    )


def compare(student: Any, values: FloatArray, seed: int = SEED) -> dict[str, Outcome]:
    """Play every agent that is written, and return them from the worst to the best."""
    outcomes = {}
    for name in tqdm(LEARNERS + ORACLES, "agents", leave=False, disable=None):
        try:
            outcomes[name] = play(student, name, values, seed)
        except NotImplementedError as missing:
            tqdm.write(f"Skipping {name}: {missing} is not written yet.")
    return dict(sorted(outcomes.items(), key=lambda item: item[1].totals.mean()))


def sweep(student: Any, names: list[str], values: FloatArray) -> dict[str, list[dict[str, float]]]:
    points = [(name, 2.0**power) for name in names for power in SWEEPS[name][1]]
    swept: dict[str, list[dict[str, float]]] = {name: [] for name in names}
    for name, value in tqdm(points, "sweep", leave=False, disable=None):
        options: dict[str, Any] = {SWEEPS[name][0]: value}
        swept[name].append(options | summary(play(student, name, values, **options).regrets))
    return swept


def summary(runs: FloatArray) -> dict[str, float]:
    return {"mean": float(runs.mean()), "stderr": float(runs.std(ddof=1) / np.sqrt(len(runs)))}


def print_table(outcomes: dict[str, Outcome]) -> None:
    def cell(runs: FloatArray) -> str:
        return "{mean:9.1f} ± {stderr:3.1f}".format(**summary(runs))

    print(f"{RUNS:,} runs of {STEPS} steps; ± is one standard error")
    print("'early' is the regret after 30 steps, and 'best arm' that arm's share of all pulls")
    heads = f"{'total reward':>15}{'regret':>15}{'early':>7}{'best arm':>10}{'over row above':>16}"
    print(f"{'':16}{heads}")
    above = None
    for name, outcome in outcomes.items():
        lead = "" if above is None else cell(outcome.totals - above.totals)
        shares = f"{outcome.regret_curve[29]:7.1f}{outcome.best_curve.mean():10.0%}"
        print(f"{name:16}{cell(outcome.totals)}{cell(outcome.regrets)}{shares}{lead:>16}")
        above = outcome


def draw_curves(outcomes: dict[str, Outcome], path: Path) -> None:
    figure, (reward, regret, best) = panels(1, 3, size=(4.0, 3.6))
    steps = np.arange(1, STEPS + 1)
    for name, outcome in reversed(outcomes.items()):
        in_tens = outcome.reward_curve.reshape(-1, 10).mean(axis=1)
        reward.plot(steps.reshape(-1, 10).mean(axis=1), in_tens, label=name, **LOOKS[name])
        regret.plot(steps, outcome.regret_curve, **LOOKS[name])
        best.plot(steps, outcome.best_curve, **LOOKS[name])
    reward.set(title="Reward, averaged over ten steps", xlabel="step")
    regret.set(title="Regret so far", xlabel="step")
    best.set(title="Runs that pull the best arm", xlabel="step", ylim=(0, 1.03))
    best.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside right center", frameon=False)
    save(figure, path)


def draw_sweep(swept: dict[str, list[dict[str, float]]], path: Path) -> None:
    figure, (panel,) = panels(size=(8.5, 4.2))
    for name, points in swept.items():
        parameter = SWEEPS[name][0]
        x, mean, error = ([point[key] for point in points] for key in (parameter, "mean", "stderr"))
        label = f"{name}: {parameter}"
        panel.errorbar(x, mean, error, marker="o", markersize=4, label=label, **LOOKS[name])
    panel.set_xscale("log", base=2)
    panel.set(
        title=f"Regret after {STEPS} steps ({SWEEP_RUNS:,} runs, ± one standard error)",
        xlabel="parameter",
        ylabel="regret (lower is better)",
    )
    figure.legend(loc="outside right center", frameon=False)
    save(figure, path)
