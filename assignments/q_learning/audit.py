"""How the checks read what a training loop did. You need not read or change this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from rlgrade.errors import Failure
from rlgrade.judge import expect_that, indices, numbers, parts, replay, rounding
from rlgrade.judge.student import Student
from rlgrade_tools.action_values import State
from rlgrade_tools.arrays import BoolArray, FloatArray, IntArray
from rlgrade_tools.witness import Scene, Stage, Tape, restless, row_numbers, ruled_out

SAME_SEED = "env.reset was given the same seed again, so the episodes repeat their luck"
TABLES = {"double_q_learning": 2, "centred_q_learning": 2}


class Update(NamedTuple):
    table: int
    state: State
    action: int
    target: float


class Values(NamedTuple):
    """What the tables held at each step. Each array has shape (steps, tables, actions)."""

    here: FloatArray  # for the step's state, just before its update
    earlier: FloatArray  # the same, but before the previous step's update too, within an episode
    ahead: FloatArray  # for the next state, just before the step's update


@dataclass(frozen=True)
class Run:
    """The confirmed steps of one call of a loop, and the updates that it made."""

    loop: str
    steps: list[replay.Transition]
    updates: list[Update]
    start: FloatArray

    @cached_property
    def actions(self) -> IntArray:
        return np.array([step.action for step in self.steps])

    def of_table(self, table: int) -> list[Update]:
        return [update for update in self.updates if update.table == table]

    @cached_property
    def batches(self) -> list[list[Update]]:
        """The updates that are due after each step."""
        if self.loop == "centred_q_learning":
            q, error = self.of_table(0), self.of_table(1)
            return [q[t : t + 1] + error[t : t + 1] for t in range(len(self.steps))]
        if self.loop != "monte_carlo":
            return [self.updates[t : t + 1] for t in range(len(self.steps))]
        batches: list[list[Update]] = []
        used = 0
        for episode in replay.episodes(self.steps):
            due = len({(step.state, step.action) for step in episode})
            batches += [[] for _ in episode[1:]] + [self.updates[used : used + due]]
            used += due
        return batches

    @cached_property
    def values(self) -> Values:
        """Follow the tables by the loop's own updates, so that rounding cannot build up."""
        tables = np.moveaxis(self.start, 0, -2).copy()
        shape = (len(self.steps), *tables.shape[-2:])
        here, ahead = np.empty(shape), np.empty(shape)
        for t, (step, batch) in enumerate(zip(self.steps, self.batches, strict=True)):
            here[t], ahead[t] = tables[step.state], tables[step.next_state]
            for table, state, action, target in batch:
                tables[state][table, action] = target
        first = np.array([step.first for step in self.steps])
        earlier = np.where(first[:, None, None], here, np.roll(ahead, 1, axis=0))
        return Values(here, earlier, ahead)

    def describe(self, t: int) -> str:
        step = self.steps[t]
        starts = [i for i in range(t + 1) if self.steps[i].first]
        flags = {"terminated": step.terminated, "truncated": step.truncated}
        ending = "".join(f", {name}" for name, raised in flags.items() if raised)
        return (
            f"episode {len(starts)}, step {t - starts[-1] + 1} (state {step.state}, action "
            f"{step.action}, reward {step.reward:g}, next state {step.next_state}{ending})"
        )


def observe(
    student: Student,
    loop: str,
    env: gymnasium.Env[Any, Any],
    start: FloatArray,
    gamma: float,
    episodes: int,
    rng: np.random.Generator,
    exploration: Any = restless,
) -> Run:
    """Call the loop, with tables that begin as in `start`, and confirm what it did.

    `start` has shape (tables, *state, actions). `exploration` is a policy or a temperature.
    """
    start = start[: TABLES.get(loop, 1)]
    stage = Stage(env, int(rng.integers(2**62)), start)
    held = student.hold(stage)
    generator = [] if loop == "centred_q_learning" else rng.spawn(1)
    getattr(student, loop)(held, *held.witnesses, exploration, gamma, episodes, *generator)

    record, log, repeats = parts(held.testimony(), "record", "updates", "repeated seeds")
    steps = replay.confirm(record, stage)
    # Seeds that are drawn at random may coincide now and then.
    expect_that(numbers(repeats, ()) <= episodes / 2, SAME_SEED)
    log = numbers(log, (None, 4), "the list of your targets")
    states = list(row_numbers(start.shape[1:-1]))
    sizes = (len(start), len(states), start.shape[-1])
    columns = [indices(log[:, i], (None,), size).tolist() for i, size in enumerate(sizes)]
    updates = [
        Update(table, states[row], action, target)
        for table, row, action, target in zip(*columns, log[:, 3].tolist(), strict=True)
    ]
    run = Run(loop, steps, updates, start)

    played = replay.episodes(steps)
    for number, (*_, last) in enumerate(played, start=1):
        expect_that(last.terminated or last.truncated, f"you left episode {number} before it ended")
    expect_that(len(played) == episodes, f"you played {len(played)} episodes, and not {episodes}")
    return run


def blind_episodes(student: Student, loop: str, rng: np.random.Generator) -> set[tuple[int, ...]]:
    """Return the different sequences of actions in 8 episodes where only chance decides."""

    def even(values: FloatArray) -> FloatArray:
        return np.full(4, 0.25)

    tape = Tape([Scene([0] * 7, [0.0] * 6, True, False)], 4)
    run = observe(student, loop, tape, np.zeros((2, 1, 4)), 0.9, 8, rng, even)
    return {tuple(step.action for step in episode) for episode in replay.episodes(run.steps)}


def fitting(updates: Sequence[Update], legal: FloatArray) -> BoolArray:
    """Mark the updates whose target is in their row of `legal`."""
    targets = np.array([update.target for update in updates])
    return _close(targets[:, None], legal).any(axis=1)


def expect_targets(
    run: Run, legal: FloatArray | None, updates: Sequence[Update] | None = None, name: str = "Q"
) -> None:
    """Fail at the first step whose update is missing, misplaced or has a wrong target.

    Row t of `legal` holds each target that step t may have, and NaN for the rest. With None, any
    target will do.
    """
    made = run.updates if updates is None else updates
    count = min(len(made), len(run.steps))
    right = [True] * count
    if legal is not None:
        options = legal.reshape(len(legal), -1)
        right = fitting(made[:count], options[:count]).tolist()
    for t, (step, (_, state, action, target)) in enumerate(zip(run.steps, made, strict=False)):
        if (state, action) != (step.state, step.action):
            raise Failure(
                f"{run.describe(t)}: you updated {name} of state {state}, action {action}"
            )
        if not right[t]:
            wanted = " or ".join(f"{x:.6g}" for x in options[t] if not np.isnan(x))
            raise Failure(
                f"{run.describe(t)}: your target for {name} is {target:.6g}, not {wanted}"
            )
    if count < len(run.steps):
        raise Failure(f"{run.describe(count)}: you made no update of {name}")
    expect_that(len(made) == count, f"you made {len(made)} updates of {name} in {count} steps")


def expect_episode_targets(run: Run, wanted: Sequence[Mapping[tuple[State, int], float]]) -> None:
    """Fail at the first episode whose updates, in any order, are not the wanted ones."""
    made = iter(run.updates)
    for number, targets in enumerate(wanted, start=1):
        due = dict(targets)
        while due:
            update = next(made, None)
            if update is None or (update.state, update.action) not in due:
                instead = f", and updated {update[1:3]} instead" if update else ""
                missed = next(iter(due))
                raise Failure(f"episode {number}: you missed (state, action) {missed}{instead}")
            right = due.pop((update.state, update.action))
            expect_that(
                _close(update.target, right),
                f"episode {number}: your target for state {update.state}, action {update.action} "
                f"is {update.target:.6g}, not {right:.6g}",
            )
    expect_that(next(made, None) is None, "you made more updates than the episodes call for")


def expect_policy_followed(run: Run) -> None:
    """Fail unless the actions were drawn from `restless`, on the values as they then stood.

    In Double Q-learning, a fair coin must also have picked the table of each update.
    """
    now, before = run.values.here.mean(axis=1), run.values.earlier.mean(axis=1)
    forbidden = (ruled_out(now) & ruled_out(before))[np.arange(len(now)), run.actions]
    # One is forgiven: a sampler that rounds or smooths can stray once in ten million draws.
    if forbidden.sum() > 1:
        t = int(forbidden.argmax())
        raise Failure(
            f"{run.describe(t)}: the values were {now[t].round(3).tolist()}, and on those the "
            "policy never takes this action"
        )
    # Rounding the values to float32 moves a chance by far less than this slack.
    one, other = (replay.Chances.exact(restless(values), slack=1e-3) for values in (now, before))
    replay.expect_actions(run.actions, one.either(other))
    if run.loop == "double_q_learning":
        coins = np.array([update.table for update in run.updates])
        again = {"the same table as last time": np.eye(2)[np.concatenate([[0], coins[:-1]])]}
        fair = replay.Chances.exact(np.full((len(coins), 2), 0.5))
        replay.expect_actions(coins, fair, again, noun="table")


def _close(given: Any, right: Any) -> Any:
    return np.abs(given - right) <= rounding(right)


def expect_same_columns(given: Sequence[object], right: FloatArray, points: FloatArray) -> None:
    """Fail unless the features of these points differ from `right` only in their order."""
    unmatched = np.array([numbers(row, right.shape[1:], "the features") for row in given])
    # No order changes a dot product, and two points are easier to follow than all of them.
    products, wanted = unmatched @ unmatched.T, right @ right.T
    if len(wrong := np.argwhere(np.abs(products - wanted) > rounding(len(right.T)))):
        i, j = wrong[0]
        raise Failure(
            f"the features of {points[i].round(3)} and of {points[j].round(3)} should have a dot "
            f"product of {wanted[i, j]:.4g}, and yours have {products[i, j]:.4g}"
        )
    for column in right.T:
        gaps = np.abs(unmatched - column[:, None]).max(axis=0)
        if gaps.min() > rounding(1):
            raise Failure(
                f"at the points {points.round(3).tolist()}, one feature should take the values "
                f"{column.round(3).tolist()}, and none of yours does"
            )
        unmatched = np.delete(unmatched, gaps.argmin(), axis=1)
