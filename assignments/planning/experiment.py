"""What `rlgrade run` does with your five functions."""

import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import gymnasium
import numpy as np
from matplotlib.axes import Axes

from rlgrade_envs.riverswim import CURRENTS, RIGHT, RiverSwimEnv
from rlgrade_envs.tabular import Model, model_of
from rlgrade_tools.arrays import FloatArray, IntArray
from rlgrade_tools.plots import COLOURS, panels, save

GAMMA = 0.99
SOLVERS = ("policy_iteration", "value_iteration")
MAX_IMPROVEMENTS = 100
LAKES = {
    "4×4, firm ice": {"map_name": "4x4", "is_slippery": False},
    "4×4, slippery": {"map_name": "4x4", "is_slippery": True},
    "8×8, slippery": {"map_name": "8x8", "is_slippery": True},
}


class Cycling(Exception):
    """Policy iteration keeps swapping actions that tie, as even right code may on the lake."""


def run(student: Any, out: Path) -> dict[str, Any]:
    rivers = {current: RiverSwimEnv(current).get_model() for current in CURRENTS}
    solved = {name: student.value_iteration(*model, GAMMA, 1e-6) for name, model in rivers.items()}
    turning = {name: turning_discount(student, model) for name, model in rivers.items()}
    draw_river(student, rivers, solved, turning, out / "riverswim.png")
    lake_values = draw_lakes(student, out / "frozenlake.png")

    lake = model_of(gymnasium.make("FrozenLake-v1"))
    problems = {"RiverSwim": rivers["WEAK"], "FrozenLake": lake}
    work = {
        problem: {solver: measure(student, solver, model) for solver in SOLVERS}
        for problem, model in problems.items()
    }
    draw_work(work, out / "work.png")

    for current, discount in turning.items():
        print(f"In the {current.lower()} current the swimmer turns right at gamma = {discount:.4f}")
    print(f"\n{'':30}{'iterations':>12}{'backups':>10}{'ms':>8}")
    for problem, solvers in work.items():
        for solver, cost in solvers.items():
            iterations, backups = (cost[key] or "-" for key in ("iterations", "backups"))
            remark = "  stopped: it cycles between tied actions" if cost["cycled"] else ""
            row = f"{problem:12}{solver:18}{iterations:>12}{backups:>10}"
            print(f"{row}{1000 * cost['seconds']:8.1f}{remark}")
    return {
        "riverswim_values": {name: V for name, (V, _) in solved.items()},
        "turning_discount": turning,
        "frozenlake_start_value": lake_values,
        "work": work,
    }


def turning_discount(student: Any, model: Model) -> float:
    """Find by bisection the smallest discount at which the swimmer leaves the left bank."""
    low, high = 0.0, 1.0
    while high - low > 1e-5:
        gamma = (low + high) / 2
        _, policy = student.value_iteration(*model, gamma, 1e-9)
        low, high = (low, gamma) if policy[0] == RIGHT else (gamma, high)
    return high


def measure(student: Any, solver: str, model: Model) -> dict[str, Any]:
    """Count a solver's calls to the other functions, and time it."""
    calls: Counter[str] = Counter()

    def counted(name: str) -> Callable[..., Any]:
        def function(*args: Any, **kwargs: Any) -> Any:
            calls[name] += 1
            if solver == "policy_iteration" and calls["policy_improvement"] > MAX_IMPROVEMENTS:
                raise Cycling
            return getattr(student, name)(*args, **kwargs)

        return function

    solve, cycled = getattr(student, solver), False
    spies = {name: counted(name) for name in ("bellman_backup", "policy_improvement")}
    started = time.process_time()
    try:
        with mock.patch.dict(solve.__globals__, spies):
            solve(*model, GAMMA, 1e-3)
        # Counting takes time, so the run that is timed does none.
        started = time.process_time()
        solve(*model, GAMMA, 1e-3)
    except Cycling:
        cycled = True
    seconds = time.process_time() - started
    backups, improvements = calls["bellman_backup"], calls["policy_improvement"]
    sweeps = max(backups // model[0].size - improvements, 0)
    iterations = improvements if solver == "policy_iteration" else sweeps
    return {"iterations": iterations, "backups": backups, "seconds": seconds, "cycled": cycled}


def draw_river(
    student: Any,
    rivers: dict[str, Model],
    solved: dict[str, tuple[FloatArray, IntArray]],
    turning: dict[str, float],
    path: Path,
) -> None:
    figure, (left, right) = panels(1, 2)
    discounts = np.linspace(0.02, 0.98, 97)
    for (current, (V, policy)), colour in zip(solved.items(), COLOURS, strict=False):
        left.plot(V, color=colour, label=current.lower())
        for state, action in enumerate(policy):
            left.plot(state, V[state], ">" if action == RIGHT else "<", color=colour, markersize=9)
        policies = [student.value_iteration(*rivers[current], g, 1e-7)[1] for g in discounts]
        swimming = [np.count_nonzero(np.asarray(each) == RIGHT) for each in policies]
        right.step(discounts, swimming, where="mid", color=colour)
        right.plot(turning[current], 6, "o", color=colour)
        right.text(turning[current], 6.2, f"{turning[current]:.2f}", color=colour, ha="center")
    left.set(title=f"Values and actions at γ = {GAMMA}", xlabel="state", ylabel="optimal value")
    left.set_ylim(0, 1.3 * left.get_ylim()[1])
    left.legend(title="current", frameon=False, ncols=3, loc="upper left", alignment="left")
    right.set(title="Patience turns the swimmer", xlabel="discount γ", ylim=(0, 6.8))
    right.set_ylabel("states that swim right")
    save(figure, path)


def draw_lakes(student: Any, path: Path) -> dict[str, float]:
    """Draw each lake's values and policy, and return the value of its start."""
    figure, axes = panels(1, len(LAKES), size=(3.6, 3.9))
    starts = {}
    for panel, (name, options) in zip(axes, LAKES.items(), strict=True):
        env = gymnasium.make("FrozenLake-v1", None, **options)  # type: ignore[arg-type]
        V, policy = student.value_iteration(*model_of(env), GAMMA, 1e-8)
        tiles = env.get_wrapper_attr("desc").astype(str)
        draw_lake(panel, tiles, np.reshape(V, tiles.shape), np.reshape(policy, tiles.shape))
        panel.set_title(f"{name}: V(start) = {V[0]:.3f}")
        starts[name] = float(V[0])
    figure.colorbar(axes[0].images[0], ax=axes, shrink=0.8, label="optimal value")
    save(figure, path)
    return starts


def draw_lake(panel: Axes, tiles: np.ndarray, V: FloatArray, policy: IntArray) -> None:
    panel.imshow(V, cmap="Blues", vmin=0, vmax=1)
    panel.set(xticks=[], yticks=[])
    panel.spines[:].set_visible(True)
    for (row, column), tile in np.ndenumerate(tiles):
        symbol = {"H": "●", "G": "★"}.get(tile) or "←↓→↑"[int(policy[row, column])]
        ink = COLOURS[3] if tile == "G" else "white" if V[row, column] > 0.55 else "#222222"
        panel.text(column, row, symbol, ha="center", va="center", size=110 / len(V), color=ink)


def draw_work(work: dict[str, dict[str, dict[str, Any]]], path: Path) -> None:
    figure, axes = panels(1, 3, size=(3.4, 3.2))
    measures = {"iterations": 1, "backups": 1, "seconds": 1000}
    for panel, (measure_name, scale) in zip(axes, measures.items(), strict=True):
        for offset, solver in zip((-0.2, 0.2), SOLVERS, strict=True):
            heights = [scale * solvers[solver][measure_name] for solvers in work.values()]
            bars = panel.bar(np.arange(len(work)) + offset, heights, 0.4, label=solver)
            labels = [f"{height:,.0f}" if height else "not\ncounted" for height in heights]
            panel.bar_label(bars, labels)
        panel.set_xticks(range(len(work)), list(work))
        panel.set(title=measure_name.replace("seconds", "milliseconds").capitalize(), yticks=[])
        panel.margins(y=0.12)
        panel.spines["left"].set_visible(False)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    save(figure, path)
