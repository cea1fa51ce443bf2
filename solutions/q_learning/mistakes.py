"""Known mistakes. Those of the training loops and the approximators have files of their own."""

from typing import Any

import numpy as np
from approximator_mistakes import APPROXIMATOR_MISTAKES, Probe
from loop_mistakes import LOOP_MISTAKES

from rlgrade.judge.student import CallFailed, Student
from rlgrade.mistakes import Mistake

MIXED, NEGATIVE, OTHER = np.array([[1.0, 3.0, -2.0], [-4.0, -1.5, -3.0], [7.0, 5.0, 11.0]])


def call(name: str, *arguments: object) -> Probe:
    return lambda code: getattr(code, name)(*arguments)


def tie_total(code: Student) -> float:
    return float(np.sum(code.epsilon_greedy(np.array([2.0, 2.0, 1.0]), 0.3)))


def overflows(code: Student) -> bool:
    try:
        results = [code.softmax(level + MIXED, t) for level in (5000, -5000) for t in (1.0, 0.5)]
    except CallFailed as error:
        return error.error in ("OverflowError", "ZeroDivisionError")
    return not np.isfinite(results).all()


def near_and_far(code: Student) -> object:
    return [code.softmax(level + MIXED, 1.0) for level in (0, 5000)]


def both_endings(code: Student) -> object:
    return [code.q_target(1.0, MIXED, terminated, 0.8) for terminated in (False, True)]


def takes_a_maximum(code: Student) -> bool:
    target = code.double_q_target(0.0, MIXED, OTHER, False, 1.0)
    return target in (MIXED.max(), OTHER.max())


def bonus_choices(code: Student) -> list[Any]:
    cases = np.random.default_rng(0).uniform(0, 3, (25, 2, 4))
    return [code.bonus_action(values, errors, 2.5) for values, errors in cases]


def trips_on_negative_error(code: Student) -> bool:
    values = np.array([1.0, 0.0])
    if code.bonus_action(values, np.zeros(2), 1.0) != 0:
        return False
    try:
        return bool(code.bonus_action(values, np.array([0.0, -9.0]), 1.0) == 1)
    except CallFailed as error:
        return error.error == "ValueError"


explores = call("epsilon_greedy", MIXED, 0.3)
warm = call("softmax", MIXED, 2.0)
going_on = call("q_target", 1.0, MIXED, False, 0.8)
ended = call("q_target", 1.0, MIXED, True, 0.8)
two_opinions = call("double_q_target", 1.0, MIXED, OTHER, False, 0.8)
straight = call("first_visit_returns", [0, 1, 2], [0, 1, 0], [1.0, 2.0, 5.0], 0.5)
circling = call("first_visit_returns", [0, 1, 0, 0], [0, 0, 0, 1], [1.0, 2.0, 5.0, 9.0], 1.0)

PAST_THE_END = "An approximator predicts something for every state. What is left after the end?"
UNUSED = "Which argument does your function never use?"
FIRST_RETURN = "returns[states[t], actions[t]] = following"

MISTAKES = [
    Mistake(
        "explores_only_others",
        question="epsilon_greedy",
        title="exploration leaves out the best action",
        hint="The uniform draw is over all the actions, so the best gets a share of ε too.",
        probe=explores,
        edit={"epsilon / len(values) +": "epsilon * ~best / max((~best).sum(), 1) +"},
    ),
    Mistake(
        "best_share_replaced",
        question="epsilon_greedy",
        title="the best action loses its share of ε",
        hint="Add up your probabilities. In how many ways can the best action come to be taken?",
        probe=explores,
        edit={"epsilon / len(values) +": "epsilon / len(values) * ~best +"},
        restyled={"loops": {"+= 1 - epsilon": "= 1 - epsilon"}},
    ),
    Mistake(
        "ties_counted_twice",
        question="epsilon_greedy",
        title="each tied action gets the whole greedy probability",
        hint="A new table ties every action. What do your probabilities add up to then?",
        probe=tie_total,
        edit={" / best.sum()": ""},
    ),
    Mistake(
        "no_temperature",
        question="softmax",
        title="the temperature is ignored",
        hint=UNUSED,
        probe=warm,
        edit={") / temperature)": "))"},
    ),
    Mistake(
        "overflow",
        question="softmax",
        title="the exponentials overflow or vanish",
        hint="Adding one number to every value changes no probability. Which number is safe?",
        probe=overflows,
        edit={" - values.max()": ""},
        restyled={"loops": {"(v - top)": "v"}},
    ),
    Mistake(
        "clipped",
        question="softmax",
        title="large values are clipped, and so come out equally likely",
        hint="Clipping loses the differences between values, which are all that matter.",
        probe=near_and_far,
        edit={"(values - values.max()) / temperature": "np.clip(values / temperature, -500, 500)"},
    ),
    Mistake(
        "tilde_on_bool",
        question="q_target",
        title="`~` is applied to a Python bool",
        hint="Print `~True` and `~False`. They are not what they would be in a NumPy array.",
        probe=both_endings,
        edit={"0.0 if terminated else": "~int(terminated) *"},
    ),
    Mistake(
        "flag_reversed",
        question="q_target",
        title="the future counts only at a terminal state",
        hint="When `terminated` is true, how much is left to earn?",
        probe=both_endings,
        edit={"if terminated": "if not terminated"},
    ),
    Mistake(
        "no_discount",
        question="q_target",
        title="the next state's value is not discounted",
        hint=UNUSED,
        probe=going_on,
        edit={"gamma * future": "future"},
    ),
    Mistake(
        "argmax_for_max",
        question="q_target",
        title="the best action's number is used in place of its value",
        hint="One function says where the largest entry is, and another what it is.",
        probe=going_on,
        edit={"np.max": "np.argmax"},
    ),
    Mistake(
        "bootstraps_past_terminal",
        question="q_target",
        title="the target looks beyond a terminal state",
        hint=PAST_THE_END,
        probe=ended,
        edit={"if terminated": "if False"},
    ),
    Mistake(
        "terminal_reward_dropped",
        question="q_target",
        title="the last reward is thrown away",
        hint="A terminal state has no future, but the step into it was still paid.",
        probe=ended,
        edit={"return reward": "return 0.0 if terminated else reward"},
    ),
    Mistake(
        "maximum_starts_at_zero",
        question="q_target",
        title="the best value so far starts at 0",
        hint="What if every action is worth less than that?",
        probe=call("q_target", 1.0, NEGATIVE, False, 0.8),
        edit={"np.max(next_values)": "max(0.0, *next_values)"},
        restyled={"loops": {"best = -math.inf": "best = 0"}},
    ),
    Mistake(
        "one_table_does_both",
        question="double_q_target",
        title="one array both chooses and values the next action",
        hint="Then its noise picks the winner and inflates it too. What is the other one for?",
        probe=takes_a_maximum,
        edit={"other_values[np": "own_values[np"},
        restyled={"loops": {"best_index(own_values)": "best_index(other_values)"}},
    ),
    Mistake(
        "roles_swapped",
        question="double_q_target",
        title="the two arrays have each other's roles",
        hint="The approximator that is being updated chooses the action.",
        probe=two_opinions,
        edit={"other_values[np.argmax(own_values)]": "own_values[np.argmax(other_values)]"},
    ),
    Mistake(
        "bootstraps_past_terminal",
        question="double_q_target",
        title="the target looks beyond a terminal state",
        hint=PAST_THE_END,
        probe=call("double_q_target", 1.0, MIXED, OTHER, True, 0.8),
        edit={"if terminated": "if False"},
    ),
    Mistake(
        "no_discount",
        question="first_visit_returns",
        title="later rewards are not discounted",
        hint=UNUSED,
        probe=straight,
        edit={"gamma * following": "following"},
    ),
    Mistake(
        "discount_from_episode_start",
        question="first_visit_returns",
        title="rewards are discounted from the start of the episode",
        hint="A return starts at its own step, whose reward counts in full.",
        probe=straight,
        edit={"rewards[t] + gamma * following": "gamma**t * rewards[t] + following"},
        restyled={"loops": {"** (k - t)": "** k"}},
    ),
    Mistake(
        "last_visit",
        question="first_visit_returns",
        title="the last visit is kept in place of the first",
        hint="If you go through the episode backwards, which visit do you meet first?",
        probe=circling,
        edit={FIRST_RETURN: "returns.setdefault((states[t], actions[t]), following)"},
        restyled={"float32": {"first.setdefault(pair, g)": "first[pair] = g"}},
    ),
    Mistake(
        "every_visit",
        question="first_visit_returns",
        title="the returns of all the visits are averaged",
        hint="That is every-visit Monte Carlo. Here only the first visit counts.",
        probe=circling,
        edit={
            FIRST_RETURN: "returns.setdefault((states[t], actions[t]), []).append(following)",
            "return returns": "return {pair: np.mean(some) for pair, some in returns.items()}",
        },
    ),
    Mistake(
        "first_visit_of_state",
        question="first_visit_returns",
        title="only the first action tried in each state gets a return",
        hint="A visit is to a state and an action together. See the handout's table.",
        probe=circling,
        edit={FIRST_RETURN: f"if states[t] not in states[:t]: {FIRST_RETURN}"},
    ),
    Mistake(
        "same_bonus_for_all",
        question="bonus_action",
        title="the bonus makes no difference to the choice",
        hint="Print it: each action needs its own. `np.max` and `np.maximum` are not the same.",
        probe=bonus_choices,
        edit={"np.maximum(errors, 0.0)": "np.max(errors, 0)"},
    ),
    Mistake(
        "no_square_root",
        question="bonus_action",
        title="the bonus is the squared error itself",
        hint="The bonus is added to a value, so it should be in the same units.",
        probe=bonus_choices,
        edit={"np.sqrt": ""},
    ),
    Mistake(
        "negative_error",
        question="bonus_action",
        title="a negative error estimate is not counted as 0",
        hint="What does your function make of the square root of -9?",
        probe=trips_on_negative_error,
        edit={"np.maximum(errors, 0.0)": "errors"},
    ),
    *APPROXIMATOR_MISTAKES,
    *LOOP_MISTAKES,
]
