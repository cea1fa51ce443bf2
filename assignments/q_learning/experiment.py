"""Train on Blackjack, CliffWalking and FrozenLake, and draw what was learned."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers import RecordEpisodeStatistics
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from tqdm import tqdm

from rlgrade_envs import blackjack
from rlgrade_tools import plots
from rlgrade_tools.action_values import Approximator, Env, NetworkApproximator, Policy
from rlgrade_tools.arrays import FloatArray

HANDS = 300_000
STAGES = 30  # how often the Blackjack policy is valued along the way
ROWS, COLUMNS = 4, 12
CLIFF_STEPS = 100  # CliffWalking has no time limit of its own

METHODS = {
    "Q-learning": "q_learning",
    "SARSA": "sarsa",
    "Expected SARSA": "expected_sarsa",
    "Double Q-learning": "double_q_learning",
}
VARIANTS = ("ε-greedy", "softmax", "centred")
APPROXIMATORS = ("sample mean", "constant step", "one-hot", "tiles", "Fourier", "network")
METHOD_SEEDS, LAKE_SEEDS, APPROXIMATOR_SEEDS = 8, 4, 2


@dataclass(frozen=True)
class Trained:
    """What one run learned, and a score for each of its episodes."""

    q: Approximator
    scores: list[float]


def run(student: Any, out: Path) -> dict[str, Any]:
    """Write five figures to `out`, and return the headline numbers."""
    runs = len(METHODS) * METHOD_SEEDS + len(VARIANTS) * LAKE_SEEDS
    runs += len(VARIANTS) * len(APPROXIMATORS) * APPROXIMATOR_SEEDS
    with tqdm(total=STAGES + runs, unit="run", disable=None) as bar:

        def repeat(train: Callable[..., Trained], seeds: int, *setting: str) -> list[Trained]:
            bar.set_description(", ".join(setting))
            results = []
            for seed in range(seeds):
                results.append(train(student, *setting, seed))
                bar.update()
            return results

        bar.set_description("Blackjack")
        player, values = train_blackjack(student, 0, bar.update)
        draw_blackjack(player, values, out / "blackjack.png")

        methods = {name: repeat(train_method, METHOD_SEEDS, name) for name in METHODS}
        draw_cliff_values(methods["Q-learning"][0].q, out / "cliff_values.png")
        draw_cliff_paths(methods, out / "cliff_paths.png")

        lake = {variant: repeat(train_lake, LAKE_SEEDS, variant) for variant in VARIANTS}
        draw_learning_curves(methods, lake, out / "learning_curves.png")

        pairs = {
            variant: {
                kind: repeat(train_pair, APPROXIMATOR_SEEDS, variant, kind)
                for kind in APPROXIMATORS
            }
            for variant in VARIANTS
        }
        draw_approximators(pairs, out / "approximators.png")

    greedy = {
        variant: {kind: [greedy_walk(one.q)[1] for one in some] for kind, some in kinds.items()}
        for variant, kinds in pairs.items()
    }
    print_results(values[-1], methods, pairs)
    return {
        "blackjack_policy_value": values[-1],
        "blackjack_optimal_value": blackjack.policy_value(blackjack.optimal_action),
        "cliff_greedy_return": greedy_walk(methods["Q-learning"][0].q)[1],
        "cliff_greedy_return_network": greedy["softmax"]["network"][0],
        "cliff_greedy_returns": greedy,
    }


def start(name: str, seed: int, **options: Any) -> tuple[Env, np.random.Generator]:
    """Return a seeded environment, and an independent generator for the agent."""
    env = gymnasium.make(name, **options)
    env.reset(seed=seed)
    return env, np.random.default_rng([seed, 1])


def greedy_policy(q: Approximator) -> Callable[[Any], int]:
    return lambda state: int(np.argmax(q.predict(state)))


def train_blackjack(
    student: Any, seed: int, progress: Callable[[], object]
) -> tuple[Approximator, list[float]]:
    """Return the table, and the exact value of its greedy policy after each stage."""
    env, rng = start("Blackjack-v1", seed)
    q = student.SampleMeanTable(2)
    values = []
    for _ in range(STAGES):
        student.q_learning(
            env, q, lambda v: student.epsilon_greedy(v, 0.5), 1.0, HANDS // STAGES, rng
        )
        values.append(blackjack.policy_value(greedy_policy(q)))
        progress()
    return q, values


def train_method(student: Any, method: str, seed: int) -> Trained:
    """Train one method on CliffWalking, as in Sutton and Barto's Example 6.6."""
    inner, rng = start("CliffWalking-v1", seed, max_episode_steps=CLIFF_STEPS)
    env = RecordEpisodeStatistics(inner, buffer_length=500)
    q = student.ConstantStepTable(4, 0.3)
    tables = [q, student.ConstantStepTable(4, 0.3)] if method == "Double Q-learning" else [q]
    loop = getattr(student, METHODS[method])
    loop(env, *tables, lambda values: student.epsilon_greedy(values, 0.1), 1.0, 500, rng)
    return Trained(q, list(env.return_queue))


def train_lake(student: Any, variant: str, seed: int) -> Trained:
    """Train one variant of Q-learning, with a table, on the slippery FrozenLake."""
    inner, rng = start("FrozenLake-v1", seed)
    episodes, gamma = 1500, 0.97
    env = RecordEpisodeStatistics(inner, buffer_length=episodes)
    q = student.ConstantStepTable(4, 0.1, 0.5)
    if variant == "centred":
        error = student.ConstantStepTable(4, 0.1, 1.0)
        student.centred_q_learning(env, q, error, 0.1, gamma, episodes)
    else:
        student.q_learning(env, q, exploration(student, variant, 0.01), gamma, episodes, rng)
    return Trained(q, list(env.return_queue))


def train_pair(student: Any, variant: str, kind: str, seed: int) -> Trained:
    """Train one variant of Q-learning, with one kind of approximator, on CliffWalking."""
    inner, rng = start("CliffWalking-v1", seed, max_episode_steps=CLIFF_STEPS)
    episodes = 250
    env = RecordEpisodeStatistics(inner, buffer_length=episodes)
    make = partial(cliff_approximator, student, kind, rng)
    if variant == "centred":
        # Centring lifts the rewards of -1 above zero, so a start at 0 is no longer optimistic.
        q = make(100.0)
        student.centred_q_learning(env, q, make(1.0), 0.1, 0.9, episodes)
    else:
        q = make(0.0)
        student.q_learning(env, q, exploration(student, variant, 0.5), 0.97, episodes, rng)
    return Trained(q, list(env.length_queue))


def exploration(student: Any, variant: str, temperature: float) -> Policy:
    if variant == "softmax":
        return lambda values: student.softmax(values, temperature)
    return lambda values: student.epsilon_greedy(values, 0.1)


def cliff_approximator(
    student: Any, kind: str, rng: np.random.Generator, initial: float
) -> Approximator:
    if kind == "sample mean":
        return student.SampleMeanTable(4, initial)
    if kind == "constant step":
        return student.ConstantStepTable(4, 0.5, initial)

    @cache
    def features(state: int) -> FloatArray:
        if kind == "one-hot":
            return np.asarray(student.one_hot(state, ROWS * COLUMNS))
        centre = (np.array(divmod(state, COLUMNS)) + 0.5) / (ROWS, COLUMNS)
        if kind == "tiles":
            return np.asarray(student.tile_features(centre, 11, 3), dtype=float)
        return np.asarray(student.fourier_features(centre, 11))

    size = len(features(0))
    if kind == "network":
        return NetworkApproximator(features, [size, 32, 4], rng, initial)
    # An update moves a prediction by step × |features|² of its miss: make that at most a half.
    longest = max(features(state) @ features(state) for state in range(ROWS * COLUMNS))
    return student.LinearApproximator(features, size, 4, 0.5 / longest, initial)


def greedy_walk(q: Approximator) -> tuple[list[int], float]:
    """Return the cells and the total reward of one CliffWalking episode without exploration."""
    env, _ = start("CliffWalking-v1", 0)
    cells, total = [env.reset()[0]], 0.0
    for _ in range(CLIFF_STEPS):
        cell, reward, arrived, *_ = env.step(greedy_policy(q)(cells[-1]))
        cells.append(cell)
        total += float(reward)
        if arrived:
            break
    return cells, total


def median_walk(runs: list[Trained]) -> tuple[list[int], float]:
    """Return the greedy walk with the median reward. One run's may go round in circles."""
    return sorted((greedy_walk(one.q) for one in runs), key=lambda walk: walk[1])[len(runs) // 2]


def print_results(
    value: float, methods: dict[str, list[Trained]], pairs: dict[str, dict[str, list[Trained]]]
) -> None:
    best = blackjack.policy_value(blackjack.optimal_action)
    print(f"Blackjack: your strategy is worth {value:.4f} a game, and the best {best:.4f}.")
    print(f"\n{'CliffWalking reward':20}{'last 100 episodes':>19}{'median greedy path':>20}")
    for name, runs in methods.items():
        earned = np.mean([one.scores[-100:] for one in runs])
        print(f"{name:20}{earned:19.0f}{median_walk(runs)[1]:20.0f}")
    print(f"\n{'Steps an episode, last 50':26}" + "".join(f"{name:>10}" for name in pairs))
    for kind in APPROXIMATORS:
        steps = [np.mean([one.scores[-50:] for one in kinds[kind]]) for kinds in pairs.values()]
        print(f"{kind:26}" + "".join(f"{each:10.0f}" for each in steps))


def draw_blackjack(q: Approximator, values: list[float], path: Path) -> None:
    figure, (learned, optimal, curve) = plots.panels(
        1, 3, size=(3.9, 5.0), width_ratios=(1, 1, 1.25)
    )
    best = blackjack.policy_value(blackjack.optimal_action)
    _draw_chart(learned, greedy_policy(q), f"Learned: {values[-1]:.4f} a game")
    _draw_chart(optimal, blackjack.optimal_action, f"Optimal: {best:.4f} a game")
    curve.plot(np.arange(1, STAGES + 1) * HANDS / STAGES / 1000, values, marker=".")
    curve.axhline(best, color="grey", linestyle="--", label="optimal")
    curve.set(title="Exact value of the greedy policy", xlabel="thousands of games")
    curve.legend(frameon=False, loc="lower right")
    figure.supxlabel("H: hit.  S: stick.  A ring marks a choice that is not optimal.", size=10)
    plots.save(figure, path)


def _draw_chart(panel: Axes, policy: Callable[[Any], int], title: str) -> None:
    hands = [(total, 0) for total in blackjack.HARD_TOTALS]
    hands += [(total, 1) for total in blackjack.SOFT_TOTALS]
    cards = [*range(2, 11), 1]
    chart = np.array([[policy((total, card, soft)) for card in cards] for total, soft in hands])
    colours = ListedColormap(["#F3DFA8", "#A9CDEB"])
    panel.imshow(chart, cmap=colours, vmin=0, vmax=1, aspect="auto")
    for (row, column), action in np.ndenumerate(chart):
        panel.text(column, row, "SH"[action], ha="center", va="center_baseline", size=7)
        total, soft = hands[row]
        if action != blackjack.optimal_action((total, cards[column], soft)):
            panel.plot(column, row, "o", ms=12, mfc="none", mec=plots.COLOURS[5], mew=1.5)
    panel.axhline(len(blackjack.HARD_TOTALS) - 0.5, color="white", linewidth=3)
    names = [f"soft {total}" if soft else str(total) for total, soft in hands]
    panel.set_yticks(range(len(hands)), names, size=8)
    panel.set_xticks(range(len(cards)), [*map(str, cards[:-1]), "A"])
    panel.set(title=title, xlabel="dealer's card")


def _draw_ground(panel: Axes) -> None:
    panel.fill_between([0.5, COLUMNS - 1.5], ROWS - 1.5, ROWS - 0.5, color="#444444", lw=0)
    panel.text(5.5, ROWS - 1, "the cliff", color="white", ha="center", va="center")
    panel.text(COLUMNS - 1, ROWS - 0.7, "goal", ha="center", va="center", size=8)
    panel.set(xticks=[], yticks=[], xlim=(-0.5, COLUMNS - 0.5), ylim=(ROWS - 0.5, -0.5))
    panel.spines[:].set_visible(False)


def draw_cliff_values(q: Approximator, path: Path) -> None:
    figure, axes = plots.panels(2, 2, size=(5.6, 2.2))
    values = np.array([q.predict(state) for state in range(ROWS * COLUMNS)], dtype=float)
    values[37:] = np.nan  # no episode ever acts from the cliff or the goal
    grids = values.T.reshape(4, ROWS, COLUMNS)
    for panel, grid, name in zip(axes, grids, ("up", "right", "down", "left"), strict=True):
        image = panel.imshow(grid, cmap="viridis", vmin=-16, vmax=0)
        for (row, column), value in np.ndenumerate(grid):
            if not np.isnan(value):
                ink = "white" if value < -6 else "black"
                panel.text(column, row, f"{value:.0f}", ha="center", va="center", size=8, color=ink)
        _draw_ground(panel)
        panel.set_title(f"Q(state, {name})")
    figure.colorbar(image, ax=axes, extend="min", shrink=0.8)
    plots.save(figure, path)


def draw_cliff_paths(methods: dict[str, list[Trained]], path: Path) -> None:
    figure, (panel,) = plots.panels(size=(7.2, 3.0))
    panel.pcolormesh(
        np.arange(COLUMNS), np.arange(ROWS), np.zeros((ROWS, COLUMNS)), cmap="Greys", ec="#DDDDDD"
    )
    for name, shift in (("Q-learning", 0.08), ("SARSA", -0.08)):
        cells, total = median_walk(methods[name])
        rows, columns = np.divmod(cells, COLUMNS)
        panel.plot(columns + shift, rows + shift, marker=".", lw=2.5, label=f"{name}: {total:.0f}")
    _draw_ground(panel)
    panel.set(title="Greedy paths after training with ε = 0.1 (median seed)", aspect="equal")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    plots.save(figure, path)


def _draw_curves(panel: Axes, results: dict[str, list[Trained]], title: str) -> None:
    """Draw each entry's scores, averaged over 25 blocks of episodes."""
    for name, runs in results.items():
        blocks = np.array([one.scores for one in runs]).reshape(len(runs), 25, -1)
        plots.band(panel, np.arange(1, 26) * blocks.shape[2], blocks.mean(axis=2), label=name)
    panel.set(title=f"{title} ({len(runs)} seeds)", xlabel="episode")


def draw_learning_curves(
    methods: dict[str, list[Trained]], lake: dict[str, list[Trained]], path: Path
) -> None:
    figure, (left, right) = plots.panels(1, 2, size=(5.2, 3.8))
    _draw_curves(left, methods, "CliffWalking with ε = 0.1")
    left.set(ylabel="reward per episode, while exploring", ylim=(-130, -10))
    _draw_curves(right, lake, "Q-learning on FrozenLake")
    right.set(ylabel="share of episodes that reach the goal", ylim=(0, 1))
    left.legend(frameon=False, loc="lower right")
    right.legend(frameon=False, loc="upper left")
    plots.save(figure, path)


def draw_approximators(pairs: dict[str, dict[str, list[Trained]]], path: Path) -> None:
    figure, axes = plots.panels(1, 3, size=(3.9, 3.9), sharey=True)
    for panel, (variant, kinds) in zip(axes, pairs.items(), strict=True):
        _draw_curves(panel, kinds, f"CliffWalking, {variant}")
        panel.axhline(13, color="grey", linestyle=":", label="shortest path")
    axes[0].set(ylabel="steps per episode, while exploring", ylim=(0, CLIFF_STEPS + 3))
    handles, names = axes[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside lower center", ncols=7, frameon=False)
    plots.save(figure, path)
