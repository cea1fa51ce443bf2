"""What a run of each loop must have learned and chosen, worked out apart from the reference."""

from collections.abc import Sequence

import numpy as np
from _shared.targets import returns, td_target
from audit import Run, expect_episode_targets, expect_policy_followed, expect_targets

from rlgrade.judge import replay
from rlgrade_tools.action_values import State
from rlgrade_tools.arrays import FloatArray
from rlgrade_tools.witness import restless, ruled_out


def backed_up(run: Run, futures: FloatArray, gamma: float) -> FloatArray:
    """Turn each step's candidates for the next state's value, shape (steps, any), into targets."""
    rewards = [[step.reward] for step in run.steps]
    return td_target(rewards, futures, [[step.terminated] for step in run.steps], gamma)


def q_learning(run: Run, gamma: float) -> FloatArray:
    return backed_up(run, run.values.ahead.max(axis=2), gamma)


def expected_sarsa(run: Run, gamma: float) -> FloatArray:
    ahead = run.values.ahead
    return backed_up(run, (restless(ahead) * ahead).sum(axis=2), gamma)


def sarsa(run: Run, gamma: float) -> FloatArray:
    """The action drawn at a time limit is never played, so any that could be drawn will do.

    So will the mean over them, which is the same target without the noise.
    """
    ahead = run.values.ahead[:, 0]
    cut = np.array([[step.truncated] for step in run.steps])
    played = np.arange(ahead.shape[1]) == np.roll(run.actions, -1)[:, None]
    possible = np.where(cut, ~ruled_out(ahead), played)
    drawn = backed_up(run, np.where(possible, ahead, np.nan), gamma)
    return np.hstack([drawn, np.where(cut, expected_sarsa(run, gamma), np.nan)])


def double_q_learning(run: Run, gamma: float) -> FloatArray:
    """The coin is known, since the witnesses say which of them was updated."""
    steps = np.arange(len(run.steps))
    coins = np.array([batch[0].table if batch else 0 for batch in run.batches])
    own, other = run.values.ahead[steps, coins], run.values.ahead[steps, 1 - coins]
    return backed_up(run, np.where(replay.near_best(own), other, np.nan), gamma)


def running_means(rewards: Sequence[float]) -> FloatArray:
    return np.cumsum(rewards) / np.arange(1, len(rewards) + 1)


def centred_q_learning(run: Run, gamma: float) -> FloatArray:
    """Plain Q-learning on values with m / (1 - gamma) put back, then taken off the target again."""
    lift = running_means([step.reward for step in run.steps])[:, None] / (1 - gamma)
    return backed_up(run, run.values.ahead[:, :1].max(axis=2) + lift, gamma) - lift


def surprises(run: Run) -> FloatArray:
    """Each step's target less its prediction. The loop's own targets must have been checked."""
    targets = np.array([update.target for update in run.of_table(0)])
    return (targets - run.values.here[np.arange(len(targets)), 0, run.actions])[:, None]


def first_returns(
    pairs: list[tuple[State, int]], rewards: list[float], gamma: float
) -> dict[tuple[State, int], float]:
    following = returns(rewards, gamma)
    return {pair: float(following[pairs.index(pair)]) for pair in dict.fromkeys(pairs)}


def bonus_scores(values: FloatArray, errors: FloatArray, temperature: float) -> FloatArray:
    return values + temperature * errors.clip(0) ** 0.5


ONE_STEP = {
    rule.__name__: rule
    for rule in (q_learning, sarsa, expected_sarsa, double_q_learning, centred_q_learning)
}


def episode_returns(run: Run, gamma: float) -> list[dict[tuple[State, int], float]]:
    return [
        first_returns([(s.state, s.action) for s in steps], [s.reward for s in steps], gamma)
        for steps in replay.episodes(run.steps)
    ]


def expect_learning(run: Run, gamma: float) -> None:
    """Fail unless the tables are, at every step, those that this experience must produce."""
    if run.loop == "monte_carlo":
        expect_episode_targets(run, episode_returns(run, gamma))
    elif run.loop == "centred_q_learning":
        expect_targets(run, centred_q_learning(run, gamma), run.of_table(0))
        expect_targets(run, surprises(run) ** 2, run.of_table(1), "the error")
    else:
        expect_targets(run, ONE_STEP[run.loop](run, gamma))


def expect_choices(run: Run, temperature: float) -> None:
    """Fail unless the actions came from the stated rule."""
    if run.loop == "centred_q_learning":
        moments = (run.values.here, run.values.earlier)
        scores = [bonus_scores(q[:, 0], e[:, 1], temperature) for q in moments for e in moments]
        best = replay.near_best(scores, within=1e-4).any(axis=0)
        replay.expect_actions(run.actions, replay.Chances.any_of(best))
        return
    expect_policy_followed(run)
