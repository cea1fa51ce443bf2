"""Probes for mistakes. A loop's is named by finding a wrong rule that explains its whole run."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import cases
import numpy as np
from _shared.softmax import overflow_mistake
from audit import SAME_SEED, Run, Update, expect_episode_targets, fitting, observe

from rlgrade.errors import CallFailed, Failure
from rlgrade.judge import replay
from rlgrade.judge.student import Student
from rlgrade_tools.arrays import BoolArray, FloatArray
from rlgrade_tools.witness import Scene, Tape, restless, ruled_out, shares_memory

GAMMA, TEMPERATURE, EPISODES = 0.8, 2.0, 16
CENTRED, DOUBLE = "centred_q_learning", "double_q_learning"

Findings = Iterator[tuple[str, object]]  # a mistake's name, and whether the run shows it


def overflows(code: Student) -> str | None:
    return overflow_mistake(lambda rows: [code.softmax(row, 0.5) for row in rows])


def hands_out_storage(table: str) -> Callable[[Student], object]:
    return lambda code: code.hold(shares_memory)(getattr(code, table)(2, 0.5), 7)


@cache
def symptom_of(loop: str) -> Callable[[Student], str | None]:
    """Return the one probe that all the mistakes of this loop share."""

    def probe(code: Student) -> str | None:
        try:
            run = _play(code, loop, time_limits=True)
        except CallFailed as error:
            if error.error != "ResetNeeded":
                raise
            _play(code, loop, time_limits=False)
            return "truncation_ignored"
        except Failure as error:
            return "fixed_start" if str(error) == SAME_SEED else None
        return next((name for name, shown in _findings(run) if shown), None)

    return probe


def _play(code: Student, loop: str, time_limits: bool) -> Run:
    """Every episode starts in state 0, and has four steps."""
    rng = np.random.default_rng(0)
    scenes = []
    for number in range(EPISODES):
        states = np.cumsum([0, *rng.integers(1, 4, size=4)]) % 4
        cut = time_limits and number % 2 == 1
        scenes.append(Scene(states.tolist(), rng.uniform(-4, 2, 4).tolist(), not cut, cut))
    start = rng.uniform(-4, 2, (2, 4, 3))
    exploration = TEMPERATURE if loop == CENTRED else restless
    return observe(code, loop, Tape(scenes, 3), start, GAMMA, EPISODES, rng, exploration)


def _findings(run: Run) -> Findings:
    yield "state_not_advanced", {update.state for update in run.updates} == {0}
    if run.loop == "monte_carlo":
        yield from _monte_carlo(run)
        return
    updates = run.of_table(0) if run.loop == CENTRED else run.updates
    made = [(update.state, update.action) for update in updates]
    pairs = [(step.state, step.action) for step in run.steps]
    yield "both_updated", made[::2] == made[1::2] == pairs
    for skipped in (_flags(run, "terminated"), _flags(run, "truncated"), ~_going_on(run)):
        yield "last_step_skipped", made == [pairs[t] for t in np.flatnonzero(~skipped)]
    if made == pairs:
        yield from _targets(run, updates)
        # A witness takes the target as its new value, so after an update nothing is left to miss.
        errors = [update.target for update in run.of_table(1)]
        yield "error_after_update", errors and np.allclose(errors, 0)
        yield from _never_draws(run)


def _flags(run: Run, name: str) -> BoolArray:
    return np.array([getattr(step, name) for step in run.steps])


def _going_on(run: Run) -> BoolArray:
    return ~(_flags(run, "terminated") | _flags(run, "truncated"))


def _as_if(run: Run, terminated: bool) -> Run:
    """The same run, if every step had ended in a terminal state, or else at a time limit."""
    steps = [replace(step, terminated=terminated, truncated=not terminated) for step in run.steps]
    return replace(run, steps=steps)


def _targets(run: Run, updates: list[Update]) -> Findings:
    def fits(legal: FloatArray, steps: BoolArray) -> bool:
        return bool(fitting(updates, legal)[steps].all())

    rule, going_on = cases.ONE_STEP[run.loop], _going_on(run)
    if not fits(rule(run, GAMMA), going_on):
        for name, legal in _wrong_rules(run):
            yield name, fits(legal, going_on)
        return
    terminal, cut = _flags(run, "terminated"), _flags(run, "truncated")
    # As at a time limit, since SARSA's next action is not seen there either.
    yield "past_terminal", fits(rule(_as_if(run, terminated=False), GAMMA), terminal)
    yield "time_limit_as_terminal", fits(rule(_as_if(run, terminated=True), GAMMA), cut)
    if run.loop == CENTRED:
        yield "terminal_not_centred", fits(rule(run, 0.0), terminal)


def _wrong_rules(run: Run) -> Iterator[tuple[str, FloatArray]]:
    """Yield each mistake's targets, for the steps in the middle of an episode."""
    rule, steps = cases.ONE_STEP[run.loop], np.arange(len(run.steps))
    right, now = rule(run, GAMMA), rule(run, 0.0)
    here, _, ahead = run.values
    yield "no_discount", now + (right - now) / GAMMA
    yield "difference_as_target", right - here[steps, :1, run.actions]

    if run.loop == DOUBLE:
        coins = np.array([update.table for update in run.updates])
        own, other = ahead[steps, coins], ahead[steps, 1 - coins]
        yield "one_estimator", cases.backed_up(run, own.max(axis=1, keepdims=True), GAMMA)
        chosen = other.argmax(axis=1, keepdims=True)
        yield "roles_swapped", cases.backed_up(run, np.take_along_axis(own, chosen, 1), GAMMA)
    elif run.loop == CENTRED:
        means = cases.running_means([step.reward for step in run.steps])[:, None]
        afresh = [cases.running_means([s.reward for s in e]) for e in replay.episodes(run.steps)]
        yield "wrong_mean", right + means
        yield "wrong_mean", right + means - np.concatenate(afresh)[:, None]
        yield "wrong_mean", right + means - np.vstack([[0.0], means[:-1]])
        explored = cases.bonus_scores(ahead[:, 0], ahead[:, 1], TEMPERATURE).argmax(axis=1)
        yield "bootstraps_from_bonus", now + GAMMA * ahead[steps, :1, explored]
    else:
        yield "maximum_as_target", cases.q_learning(run, GAMMA)
        yield "unweighted", cases.backed_up(run, ahead.mean(axis=2), GAMMA)
        drawn = cases.backed_up(run, np.where(ruled_out(ahead), np.nan, ahead)[:, 0], GAMMA)
        yield "drawn_action_as_target", drawn


def _never_draws(run: Run) -> Findings:
    mean = run.values.here.mean(axis=1)
    for scores in (mean, restless(mean)):
        yield "never_draws", (run.actions == scores.argmax(axis=1)).all()


def _monte_carlo(run: Run) -> Findings:
    def fits(gamma: float) -> bool:
        try:
            expect_episode_targets(run, cases.episode_returns(run, gamma))
        except Failure:
            return False
        return True

    pairs = sorted((step.state, step.action) for step in run.steps)
    yield "every_visit", sorted(update[1:3] for update in run.updates) == pairs
    yield "no_discount", fits(1.0)
    if fits(GAMMA):
        yield from _never_draws(run)
