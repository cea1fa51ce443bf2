"""The misconceptions that get a name, each with an edit of the reference that makes it."""

import numpy as np
from _shared import common
from symptoms import hands_out_storage, overflows, symptom_of

from rlgrade.judge.student import Student
from rlgrade.mistakes import Edit, Misconception, mistake

BEST_SHARE_REPLACED = Misconception(
    "best_share_replaced",
    "the best action loses its share of ε",
    "Add up your probabilities. In how many ways can the best action come to be taken?",
)
TIES_COUNTED_TWICE = Misconception(
    "ties_counted_twice",
    "each tied action gets the whole greedy probability",
    "A new table ties every action. What do your probabilities add up to then?",
)
DISCOUNT_FROM_START = Misconception(
    "discount_from_start",
    "rewards are discounted from the start of the episode",
    "A return starts at its own step, whose reward counts in full.",
)
LAST_VISIT = Misconception(
    "last_visit",
    "the last visit is kept in place of the first",
    "If you go through the episode backwards, which visit do you meet first?",
)
EVERY_VISIT = Misconception(
    "every_visit",
    "every visit counts",
    "That is every-visit Monte Carlo. Here a state and action count once in an episode.",
)
OWN_STORAGE = Misconception(
    "own_storage",
    "predict hands out the table's own row",
    "The next update then changes an array that the caller still holds. Return a copy.",
)
STATE_NOT_ADVANCED = Misconception(
    "state_not_advanced",
    "every update is for the episode's first state",
    "Where should the next step start from?",
)
LAST_STEP_SKIPPED = Misconception(
    "last_step_skipped",
    "the last step of an episode is not learned from",
    "The last reward is often the one that matters. Does your loop leave before its update?",
)
DIFFERENCE_AS_TARGET = Misconception(
    "difference_as_target",
    "the approximator is given a difference in place of the target",
    "The approximator works out how far off it was. Tell it only where to go.",
)
DRAWN_ACTION_AS_TARGET = Misconception(
    "drawn_action_as_target",
    "the target uses a drawn action, and not the one that this method calls for",
    "See the handout's table of targets. Only SARSA's needs a draw, and it then plays that action.",
)
MAXIMUM_AS_TARGET = Misconception(
    "maximum_as_target",
    "the target uses the best next action, as Q-learning's does",
    "This method learns the values of the policy that it follows, slips included.",
)
BOTH_UPDATED = Misconception(
    "both_updated",
    "both approximators learn from every step",
    "They would then share their noise. Each step should teach just one.",
)
TERMINAL_NOT_CENTRED = Misconception(
    "terminal_not_centred",
    "a terminal state is worth 0, although all other values are centred",
    "Ending would then look better or worse than it is. See the docstring for its value.",
)
WRONG_MEAN = Misconception(
    "wrong_mean",
    "what is taken off the reward is not the mean of all the rewards so far",
    "That mean runs over the whole call, and includes the newest reward.",
)
BOOTSTRAPS_FROM_BONUS = Misconception(
    "bootstraps_from_bonus",
    "the target uses the action that the bonus would choose",
    "The bonus is for acting. Q-learning's target is about the best action without it.",
)
ERROR_AFTER_UPDATE = Misconception(
    "error_after_update",
    "the error is measured after the update",
    "By then the prediction has moved towards the target, and looks better than it was.",
)


def untied(code: Student) -> object:
    return code.epsilon_greedy(np.array([1.0, 3.0, -2.0]), 0.3)


FLOOR, RETURNS = "epsilon / len(values)", "first_visit_returns"
KEEP = "returns[states[t], actions[t]] = following"
START = "### BEGIN SOLUTION"
MISTAKES = [
    mistake("epsilon_greedy", BEST_SHARE_REPLACED, {FLOOR: f"{FLOOR} * ~best"}, probe=untied),
    mistake(
        "epsilon_greedy",
        common.EXPLORES_OTHERS_ONLY,
        {FLOOR: "epsilon * ~best / max((~best).sum(), 1)"},
        probe=untied,
    ),
    mistake("epsilon_greedy", TIES_COUNTED_TWICE, {" / best.sum()": ""}),
    mistake("softmax", common.SOFTMAX_OVERFLOWS, {" - values.max()": ""}, probe=overflows),
    mistake("q_target", common.NO_DISCOUNT, {"gamma * future": "future"}),
    mistake("q_target", common.ARGMAX_FOR_MAX, {"np.max": "np.argmax"}),
    mistake("q_target", common.MAX_FROM_ZERO, {"(next_values)": "(next_values, initial=0)"}),
    mistake("q_target", common.FINITE_START, {"(next_values)": "(next_values, initial=-1e9)"}),
    mistake("double_q_target", common.ONE_ESTIMATOR, {START: "own_values = other_values"}),
    mistake("double_q_target", common.ONE_ESTIMATOR, {START: "other_values = own_values"}),
    mistake(
        "double_q_target",
        common.ROLES_SWAPPED,
        {START: "own_values, other_values = other_values, own_values"},
    ),
    mistake(RETURNS, common.NO_DISCOUNT, {"gamma * following": "following"}),
    mistake(RETURNS, DISCOUNT_FROM_START, {"] = following": "] = gamma**t * following"}),
    mistake(RETURNS, LAST_VISIT, {KEEP: f"if (states[t], actions[t]) not in returns: {KEEP}"}),
]
for target in ("q_target", "double_q_target"):
    MISTAKES += [
        mistake(target, common.PAST_TERMINAL, {"if terminated": "if False"}),
        mistake(target, common.TERMINAL_REWARD_LOST, {START: "reward *= not terminated"}),
    ]
for table in ("SampleMeanTable", "ConstantStepTable"):
    probe = hands_out_storage(table)
    MISTAKES.append(mistake(table, OWN_STORAGE, {"unseen).copy()": "unseen)"}, probe=probe))

Q, SARSA, EXPECTED = "q_learning", "sarsa", "expected_sarsa"
DOUBLE, MONTE_CARLO, CENTRED = "double_q_learning", "monte_carlo", "centred_q_learning"
ONE_STEP = (Q, SARSA, EXPECTED, DOUBLE, CENTRED)
DRAWING = (Q, SARSA, EXPECTED, DOUBLE, MONTE_CARLO)
EVERY = (*ONE_STEP, MONTE_CARLO)


def in_loops(misconception: Misconception, edit: Edit, *loops: str) -> None:
    MISTAKES.extend(mistake(loop, misconception, edit, probe=symptom_of(loop)) for loop in loops)


DONE, RESET, STEP = "done = terminated or truncated", "env.reset()", "env.step(action)"
EXPECTATION, NEXT = "np.dot(policy(next_values), next_values)", "next_values[next_action]"
REDRAWN = "rng.choice(ahead := q.predict(next_state), p=policy(ahead))"
BY_BONUS = "bonus_action(ahead, error.predict(next_state), temperature)"
LEARN = "q.update(state, action, "

NEVER_TERMINAL = {STEP: f"{STEP}; terminated, truncated = False, terminated or truncated"}
EACH_VISIT = {"q.update(": "for _ in range([*zip(states, actions)].count(pair)): q.update("}
BONUS_AHEAD = {"np.max(q.predict(next_state))": f"(ahead := q.predict(next_state))[{BY_BONUS}]"}
LEARNS_FIRST = {
    f"{LEARN}target)": "pass",
    "error.up": f"{LEARN}target); values = q.predict(state); error.up",
}

in_loops(common.PAST_TERMINAL, NEVER_TERMINAL, *ONE_STEP)
in_loops(common.TIME_LIMIT_AS_TERMINAL, {STEP: f"{STEP}; terminated |= truncated"}, *ONE_STEP)
in_loops(common.TRUNCATION_IGNORED, {DONE: "done = terminated"}, *EVERY)
in_loops(common.NO_DISCOUNT, {START: "gamma = 1"}, *DRAWING)
in_loops(common.FIXED_START, {RESET: "env.reset(seed=0)"}, *EVERY)
in_loops(common.NEVER_DRAWS, {"rng.choice(len(chances), p=": "np.argmax("}, Q, DOUBLE, MONTE_CARLO)
in_loops(common.NEVER_DRAWS, {"rng.choice(len(values), p=": "np.argmax("}, SARSA, EXPECTED)
in_loops(STATE_NOT_ADVANCED, {"state = next_state": "pass"}, Q, EXPECTED, DOUBLE, CENTRED)
in_loops(STATE_NOT_ADVANCED, {"= next_state, next_action": "= state, next_action"}, SARSA)
in_loops(STATE_NOT_ADVANCED, {"state, reward, term": "_, reward, term"}, MONTE_CARLO)
in_loops(LAST_STEP_SKIPPED, {STEP: f"{STEP}\n            if terminated: break"}, *ONE_STEP)
in_loops(DIFFERENCE_AS_TARGET, {LEARN: f"{LEARN}-q.predict(state)[action] + "}, Q, SARSA, EXPECTED)
in_loops(DRAWN_ACTION_AS_TARGET, {"q.predict(next_state)": f"[{REDRAWN}]"}, Q)
in_loops(DRAWN_ACTION_AS_TARGET, {NEXT: REDRAWN}, SARSA)
in_loops(DRAWN_ACTION_AS_TARGET, {EXPECTATION: REDRAWN}, EXPECTED)
in_loops(MAXIMUM_AS_TARGET, {NEXT: "max(next_values)"}, SARSA)
in_loops(MAXIMUM_AS_TARGET, {EXPECTATION: "max(next_values)"}, EXPECTED)
in_loops(common.UNWEIGHTED, {EXPECTATION: "np.mean(next_values)"}, EXPECTED)
in_loops(common.ONE_ESTIMATOR, {"other.predict(": "own.predict("}, DOUBLE)
in_loops(common.ROLES_SWAPPED, {"own_values, other_values =": "other_values, own_values ="}, DOUBLE)
in_loops(BOTH_UPDATED, {"own.update(": "for q in (own, other): q.update("}, DOUBLE)
in_loops(EVERY_VISIT, EACH_VISIT, MONTE_CARLO)
in_loops(TERMINAL_NOT_CENTRED, {"-mean / (1 - gamma) if": "0.0 if"}, CENTRED)
in_loops(WRONG_MEAN, {"done = False": "done, mean, steps = False, 0.0, 0"}, CENTRED)
in_loops(BOOTSTRAPS_FROM_BONUS, BONUS_AHEAD, CENTRED)
in_loops(ERROR_AFTER_UPDATE, LEARNS_FIRST, CENTRED)
