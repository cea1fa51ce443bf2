"""Names what is wrong with a training loop, by finding a wrong rule that explains its whole run."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import rules
from audit import SAME_SEED, Run, Update, blind_episodes, expect_episode_targets, fitting, observe

from rlgrade.errors import CallFailed, Failure
from rlgrade.judge import replay
from rlgrade.judge.student import Student
from rlgrade_tools.arrays import BoolArray, FloatArray
from rlgrade_tools.witness import Scene, Tape, restless, ruled_out

GAMMA, TEMPERATURE, EPISODES = 0.8, 2.0, 16
CENTRED, DOUBLE = "centred_q_learning", "double_q_learning"

Findings = Iterator[tuple[str, object]]  # a mistake's name, and whether the run shows it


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
            return "steps_past_time_limit"
        except Failure as error:
            return "same_seed" if str(error) == SAME_SEED else None
        findings = chain(_findings(run), _other_runs(code, loop))
        return next((name for name, shown in findings if shown), None)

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


def _other_runs(code: Student, loop: str) -> Findings:
    """Look for what short, varied episodes cannot show."""
    if loop == CENTRED:
        return
    rng = np.random.default_rng(0)
    sequences = blind_episodes(code, loop, rng)
    # One action throughout has other causes, such as never drawing at all.
    yield "generator_reseeded", len(sequences) <= 2 and all(len(set(s)) > 1 for s in sequences)
    tape = Tape([Scene([0] * 511, [0.0] * 510, True, False)], 3)
    try:
        observe(code, loop, tape, np.zeros((2, 1, 3)), GAMMA, 1, rng)
    except Failure as error:
        yield "own_step_limit", str(error) == "you left episode 1 before it ended"


def _findings(run: Run) -> Findings:
    yield "state_not_advanced", {update.state for update in run.updates} == {0}
    if run.loop == "monte_carlo":
        due = [{(s.next_state, s.action) for s in e} for e in replay.episodes(run.steps)]
        yield "next_state_updated", _visits(run.updates) == sorted(chain(*due))
    else:
        arrivals = [(step.next_state, step.action) for step in run.steps]
        yield "next_state_updated", [update[1:3] for update in run.updates] == arrivals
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
        yield from _errors(run) if run.loop == CENTRED else _choices(run)


def _visits(updates: list[Update]) -> list[tuple[Any, int]]:
    return sorted(update[1:3] for update in updates)


def _flags(run: Run, name: str) -> BoolArray:
    return np.array([getattr(step, name) for step in run.steps])


def _going_on(run: Run) -> BoolArray:
    return ~(_flags(run, "terminated") | _flags(run, "truncated"))


def _as_if(run: Run, **flags: bool) -> Run:
    """The same run, with these flags on every step."""
    ends = {"terminated": False, "truncated": False} | flags
    steps = [
        replace(step, terminated=ends["terminated"], truncated=ends["truncated"])
        for step in run.steps
    ]
    return replace(run, steps=steps)


def _targets(run: Run, updates: list[Update]) -> Findings:
    def fits(legal: FloatArray, steps: BoolArray) -> bool:
        return bool(fitting(updates, legal)[steps].all())

    rule, going_on = rules.ONE_STEP[run.loop], _going_on(run)
    if not fits(rule(run, GAMMA), going_on):
        for name, legal in _wrong_rules(run):
            yield name, fits(legal, going_on)
        return
    terminal, cut = _flags(run, "terminated"), _flags(run, "truncated")
    # As at a time limit, since SARSA's next action is not seen there either.
    yield "bootstraps_past_terminal", fits(rule(_as_if(run, truncated=True), GAMMA), terminal)
    yield "time_limit_as_terminal", fits(rule(_as_if(run, terminated=True), GAMMA), cut)
    if run.loop == CENTRED:
        now = rule(run, 0.0)
        yield "terminal_not_centred", fits(now, terminal)
        yield "terminal_not_discounted", fits(now + (rule(run, GAMMA) - now) / GAMMA, terminal)


def _wrong_rules(run: Run) -> Iterator[tuple[str, FloatArray]]:
    """Yield each mistake's targets, for the steps in the middle of an episode."""
    rule, steps = rules.ONE_STEP[run.loop], np.arange(len(run.steps))
    right, now = rule(run, GAMMA), rule(run, 0.0)
    here, _, ahead = run.values
    yield "no_discount", now + (right - now) / GAMMA
    yield "difference_as_target", right - here[steps, :1, run.actions]

    if run.loop == DOUBLE:
        coins = np.array([update.table for update in run.updates])
        own, other = ahead[steps, coins], ahead[steps, 1 - coins]
        yield "one_table_does_both", rules.backed_up(run, own.max(axis=1, keepdims=True), GAMMA)
        chosen = other.argmax(axis=1, keepdims=True)
        yield "roles_swapped", rules.backed_up(run, np.take_along_axis(own, chosen, 1), GAMMA)
        firsts = ahead[:, 0].argmax(axis=1, keepdims=True)
        fixed = np.take_along_axis(ahead[:, 1], firsts, 1)
        yield "roles_never_change", rules.backed_up(run, fixed, GAMMA)
    elif run.loop == CENTRED:
        means = rules.running_means([step.reward for step in run.steps])[:, None]
        afresh = [rules.running_means([s.reward for s in e]) for e in replay.episodes(run.steps)]
        yield "not_centred", right + means
        yield "mean_restarts", right + means - np.concatenate(afresh)[:, None]
        yield "mean_lags", right + means - np.vstack([[0.0], means[:-1]])
        explored = rules.bonus_scores(ahead[:, 0], ahead[:, 1], TEMPERATURE).argmax(axis=1)
        yield "bootstraps_from_exploration", now + GAMMA * ahead[steps, :1, explored]
    else:
        yield "maximum_as_target", rules.q_learning(run, GAMMA)
        yield "uniform_mean", rules.backed_up(run, ahead.mean(axis=2), GAMMA)
        weighted = (restless(here) * ahead).sum(axis=2)
        yield "wrong_state_weights", rules.backed_up(run, weighted, GAMMA)
        shrunk = (restless(ahead) * ahead).mean(axis=2)
        yield "weighted_then_averaged", rules.backed_up(run, shrunk, GAMMA)
        drawn = rules.backed_up(run, np.where(ruled_out(ahead), np.nan, ahead)[:, 0], GAMMA)
        repeats = all(len({s.action for s in e}) == 1 for e in replay.episodes(run.steps))
        stuck = run.loop == "sarsa" and repeats
        if not repeats:
            yield "same_action_in_target", rules.backed_up(run, ahead[steps, :, run.actions], GAMMA)
        yield "action_not_advanced" if stuck else "drawn_action_as_target", drawn


def _errors(run: Run) -> Findings:
    updates = run.of_table(1)
    if len(updates) == len(run.steps):
        surprises = rules.surprises(run)
        unsquared = np.hstack([surprises, -surprises])
        yield "error_not_squared", fitting(updates, unsquared).all()
        yield "error_after_update", fitting(updates, 0 * surprises).all()


def _choices(run: Run) -> Findings:
    def explains(values: FloatArray) -> bool:
        return not ruled_out(values)[np.arange(len(values)), run.actions].any()

    here = run.values.here
    mean = here.mean(axis=1)
    for scores in (mean, restless(mean)):
        yield "never_draws", (run.actions == scores.argmax(axis=1)).all()
    if run.loop == "sarsa":
        first, earlier = _flags(run, "first")[:, None], run.values.earlier[:, 0]
        if not explains(earlier) and not explains(mean):
            left = np.where(first, mean, np.roll(mean, 1, axis=0))
            yield "next_action_from_old_state", explains(left)
    if run.loop == DOUBLE:
        coins = np.array([update.table for update in run.updates]).reshape(EPISODES, -1)
        yield "no_coin", (np.diff(coins) == 0).all() or (np.diff(coins) != 0).all()
        if not explains(mean):
            yield "acts_on_other_values", any(map(explains, (2 * mean, here[:, 0], here[:, 1])))


def _monte_carlo(run: Run) -> Findings:
    def fits(gamma: float) -> bool:
        try:
            expect_episode_targets(run, rules.episode_returns(run, gamma))
        except Failure:
            return False
        return True

    pairs = sorted((step.state, step.action) for step in run.steps)
    yield "every_visit", _visits(run.updates) == pairs
    ended = [
        {(s.state, s.action) for s in e} for e in replay.episodes(run.steps) if e[-1].terminated
    ]
    yield "cut_episodes_dropped", _visits(run.updates) == sorted(chain(*ended))
    so_far = [
        {(step.state, step.action) for step in run.steps[: t + 1]}
        for t in np.flatnonzero(~_going_on(run))
    ]
    yield "episodes_pile_up", len(run.updates) == sum(map(len, so_far))
    yield "no_discount", fits(1.0)
    if fits(GAMMA):
        yield from _choices(run)
