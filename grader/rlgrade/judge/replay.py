"""Judge code that draws random numbers, however it draws them. docs/replay.md has the proof."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rlgrade.errors import Failure

if TYPE_CHECKING:
    from rlgrade_envs.recording import Recorder

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# The chance that one call of `expect_actions` fails right code: 100 calls make one in a million.
FALSE_FAILURE = 1e-8

# Each bet is that an event's log-odds are higher than the rule allows, by this much.
BETS = np.array([0.1, 0.3, 0.9, 2.7, 8.1])

_ALTERED = "the record of the run does not match the environment: use only `reset` and `step`"


@dataclass(frozen=True, slots=True)
class Transition:
    """One step of a confirmed run. `first` marks the step that follows a reset."""

    state: Any
    action: Any
    reward: float
    next_state: Any
    terminated: bool
    truncated: bool
    first: bool


def confirm(record: object, env: "Recorder") -> list[Transition]:
    """Play a student's record on `env`, the unused original of the recorder that they were given.

    Fails unless it gives the very same record. All but the actions then comes from `env`.
    """
    # Imported here because Gymnasium is slow to import, and most checks do without it.
    from gymnasium.error import ResetNeeded

    own = env.record()
    if len(own["resets"]):
        raise ValueError("this recorder has been used: make a new one for each run")
    if not isinstance(record, dict) or not all(
        isinstance(array := record.get(name), np.ndarray)
        and array.ndim > 0
        and array.dtype.kind in "biuf"
        for name in own
    ):
        raise Failure(_ALTERED)
    resets, actions = record["resets"], record["actions"]
    transitions = []
    try:
        for episode in np.split(actions, resets)[1:]:
            state, _ = env.reset()
            for step, action in enumerate(episode.tolist() if episode.ndim == 1 else episode):
                after, reward, terminated, truncated, _ = env.step(action)
                ending = bool(terminated), bool(truncated)
                transitions.append(
                    Transition(state, action, float(reward), after, *ending, step == 0)
                )
                state = after
    except (ResetNeeded, RuntimeError, TypeError, ValueError, OverflowError) as error:
        raise Failure(_ALTERED) from error
    if not all(np.array_equal(record[name], array) for name, array in env.record().items()):
        raise Failure(_ALTERED)
    return transitions


def episodes(transitions: list[Transition]) -> list[list[Transition]]:
    """Split a run at its resets. A reset that no step followed makes no episode."""
    split: list[list[Transition]] = []
    for transition in transitions:
        if transition.first:
            split.append([])
        split[-1].append(transition)
    return split


def near_best(scores: ArrayLike, within: ArrayLike = 1e-5) -> Mask:
    """Mark the actions, along the last axis, that rounding could make the best.

    `within` is relative to the best score, and absolute where that is smaller than 1. Scores
    may be infinite.
    """
    values = np.asarray(scores, dtype=float)
    best = values.max(axis=-1, keepdims=True)
    size = np.where(np.isfinite(best), np.maximum(np.abs(best), 1), 1)
    return values >= best - np.asarray(within) * size


@dataclass(frozen=True)
class Chances:
    """The least and the most probability that a rule may give each action at each step.

    Both arrays have shape (steps, actions), or (steps, runs, actions) for runs made in step.
    """

    low: Floats
    high: Floats

    @classmethod
    def exact(cls, probabilities: ArrayLike, slack: float = 1e-5) -> Self:
        """These probabilities, give or take `slack` for rounding."""
        centre = np.asarray(probabilities, dtype=float)
        return cls(np.maximum(centre - slack, 0), np.minimum(centre + slack, 1))

    @classmethod
    def any_of(cls, allowed: ArrayLike, epsilon: ArrayLike = 0.0) -> Self:
        """Any marked action, picked in any way; but with chance `epsilon`, a uniform one of all.

        `epsilon` is a number, or an array with one entry for each step.
        """
        marked = np.asarray(allowed, dtype=bool)
        rate = np.asarray(epsilon, dtype=float)
        rate = rate.reshape(rate.shape + (1,) * (marked.ndim - rate.ndim))
        floor = rate / marked.shape[-1]
        alone = marked & (marked.sum(axis=-1, keepdims=True) == 1)
        return cls(floor + (1 - rate) * alone, floor + (1 - rate) * marked)

    def either(self, other: "Chances") -> "Chances":
        """Allow, at every step, what this rule or the other allows."""
        return Chances(np.minimum(self.low, other.low), np.maximum(self.high, other.high))


def expect_actions(
    actions: ArrayLike,
    chances: Chances,
    events: Mapping[str, ArrayLike] | None = None,
    false_failure: float = FALSE_FAILURE,
    noun: str = "action",
) -> None:
    """Fail if the actions, in the order they were taken, were not drawn with these chances.

    Right code fails with probability at most `false_failure`, provided that each step's chances
    and `events` depend only on what came before its action. `events` adds sets of actions to
    watch, as masks that broadcast to the shape of the chances, under a name such as "the truly
    best arm". Pass the actions of one call only: code that seeds itself repeats its draws.
    """
    given = np.asarray(actions, dtype=np.int64)
    if given.size == 0:
        raise Failure(f"no {noun} was chosen")
    shape = chances.high.shape
    if given.shape != shape[:-1]:
        raise ValueError(f"actions of shape {given.shape} do not fit chances of shape {shape}")
    taken = given.ravel()
    # Actions go first, because NumPy sums fastest over the first axis.
    low, high = _by_action(chances.low, shape), _by_action(chances.high, shape)
    if not ((low.sum(axis=0) <= 1 + 1e-6) & (high.sum(axis=0) >= 1 - 1e-6)).all():
        raise ValueError("at some step no probabilities that sum to 1 fit the chances")

    steps = np.arange(len(taken))
    impossible = np.flatnonzero(high[taken, steps] <= 0)
    if len(impossible):
        first = impossible[0]
        step, *run = np.unravel_index(first, given.shape)
        where = f"step {step}" + "".join(f" of run {index}" for index in run)
        legal = " or ".join(map(str, np.flatnonzero(high[:, first] > 0)))
        raise Failure(f"{where}: you chose {noun} {taken[first]}, but the rule allows only {legal}")
    if not ((low > 0) & (low < 1)).any() and (high[high > 0] == 1).all():
        return  # The rule leaves nothing to chance.

    watched = dict(_standard_events(high, noun))
    watched |= {name: _by_action(mask, shape) != 0 for name, mask in (events or {}).items()}
    threshold = np.log(2 * len(watched) * len(BETS) / false_failure)
    for name, event in watched.items():
        hit = event[taken, steps]
        low_in, high_in = (low * event).sum(axis=0), (high * event).sum(axis=0)
        most = np.minimum(high_in, 1 - (low.sum(axis=0) - low_in))
        least = np.maximum(low_in, 1 - (high.sum(axis=0) - high_in))
        for word, bound, seen in (
            ("at most", most, _first_excess(hit, most, threshold)),
            ("at least", least, _first_excess(~hit, 1 - least, threshold)),
        ):
            if seen:
                raise Failure(
                    f"in your first {seen:,} choices you took {name} {hit[:seen].sum():,} times; "
                    f"the rule averages {word} {bound[:seen].sum():,.1f}, "
                    "and chance cannot explain the gap"
                )


def expect_fresh(draw: Callable[[], ArrayLike], what: str = "draws", calls: int = 4) -> None:
    """Fail if every call of `draw` gives the same, as it does when code reseeds at each call.

    Right code may use any generator. If two of its results agree with a chance of at most p, it
    fails with a chance of at most p ** (calls - 1), so let `draw` return many random numbers.
    """
    first = draw()
    if all(np.array_equal(first, draw()) for _ in range(calls - 1)):
        raise Failure(
            f"{calls} calls gave the very same {what}. Each needs new random numbers: "
            "is a generator made or seeded again at every call?"
        )


def _by_action(array: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """Return the array with shape (actions, choices)."""
    return np.broadcast_to(array, shape).reshape(-1, shape[-1]).T.astype(float, order="C")


def _standard_events(high: Floats, noun: str) -> Iterator[tuple[str, Mask]]:
    """Name the sets of actions on which the usual mistakes show."""
    favourite = high == high.max(axis=0)
    yield f"the {noun} that the rule favours", favourite
    for limit in (0.01, 0.1):
        yield f"one with a chance under {limit:.0%}", high < limit
    for action, this in enumerate(np.eye(len(high), dtype=bool)[:, :, None]):
        # Apart, or the steps that favour an action would drown the few that explore it.
        yield f"{noun} {action}, while the rule favoured another,", this & ~favourite
        yield f"{noun} {action}, while the rule favoured it,", this & favourite


def _first_excess(hit: Mask, most: Floats, threshold: float) -> int:
    """Return after how many choices a bet on `hit` has won `threshold` in log wealth, or 0."""
    chance = most.clip(0, 1)
    # A ceiling on the wealth spares right code the logarithms. It holds because
    # log(1 + (e^b - 1) p) >= b p + (b - 1 + e^-b) p (1 - p).
    excess, variance = (hit - chance).cumsum(), (chance - chance**2).cumsum()
    if all((b * excess - (b + np.expm1(-b)) * variance).max() < threshold for b in BETS):
        return 0
    gains = BETS[:, None] * hit - np.log1p(np.expm1(BETS)[:, None] * chance)
    won = np.flatnonzero((gains.cumsum(axis=1) >= threshold).any(axis=0))
    return int(won[0]) + 1 if len(won) else 0
