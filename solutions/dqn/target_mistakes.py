"""Mistakes in `dqn_targets` and `double_dqn_targets`, which share most of them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rlgrade.judge.student import Student
from rlgrade.mistakes import Mistake
from rlgrade_tools.dqn_loop import Batch
from rlgrade_tools.network import Network

# Tables over three one-hot states. In states 0 and 1 the two networks favour different actions,
# and the batch's own action is a third. State 2 is worth less than nothing.
ONLINE = Network.from_parameters([3, 3], [1, 8, 3, 9, 2.5, 4, -2, -1, -5, 0, 0, 0])
TARGET = Network.from_parameters([3, 3], [13, 5, 7.5, 6, 17, 11, -3, -4, -9, 0, 0, 0])
REWARD = 1.5

Targets = Callable[[Student, Batch], Any]


def plain(code: Student, rows: Batch) -> Any:
    return code.dqn_targets(rows, TARGET, 0.6)


def double(code: Student, rows: Batch) -> Any:
    return code.double_dqn_targets(rows, ONLINE, TARGET, 0.6)


def batch(next_states: list[int], flags: bool = False) -> Batch:
    """Four rows from state 0. With `flags`: going on, terminated, truncated, and both."""
    one_hot = np.eye(3)
    terminated, truncated = np.array([[0, 1, 0, 1], [0, 0, 1, 1]], dtype=bool) & flags
    rewards = np.full(4, REWARD)
    return Batch(
        one_hot[[0] * 4], np.full(4, 2), rewards, one_hot[next_states], terminated, truncated
    )


def shape(targets: Targets, code: Student) -> object:
    return np.ndim(targets(code, batch([0, 1, 0, 1])))


def going_on(targets: Targets, code: Student) -> object:
    return targets(code, batch([0, 1, 0, 1]))


def endings(targets: Targets, code: Student) -> object:
    """Compare each ending with the code's own ordinary target, which may be wrong too."""
    values = np.ravel(targets(code, batch([0] * 4, flags=True)))
    return np.isclose(values[:, None], [values[0], REWARD, 0.0], atol=1e-4)


def floored(targets: Targets, code: Student) -> object:
    return np.isclose(targets(code, batch([0, 2, 0, 2])), REWARD)


def changes_rewards(targets: Targets, code: Student) -> bool:
    rows = batch([0] * 4)
    targets(code, rows)
    return bool((rows.rewards != REWARD).any())


MASK = "np.where(batch.terminated, 0.0, future)"
RETURN = f"return batch.rewards + gamma * {MASK}"


def shared(question: str, prefix: str, targets: Targets) -> list[Mistake]:
    """The mistakes that both functions can make, and make in the same words."""
    mistake = partial(Mistake, question=question, within=1e-4)
    at_endings, ordinary = partial(endings, targets), partial(going_on, targets)

    def masking(flags: str) -> dict[str, Any]:
        return {
            "probe": at_endings,
            "edit": {"batch.terminated": flags},
            "restyled": {style: {"batch.terminated": flags} for style in ("loops", "float32")},
        }

    return [
        mistake(
            f"{prefix}two_dimensions",
            title="the targets are a matrix, and not one number per row",
            hint="Print the shape of each term. A column plus a vector broadcasts to a square.",
            probe=partial(shape, targets),
            edit={"batch.rewards +": "batch.rewards[:, None] +"},
        ),
        mistake(
            f"{prefix}bootstraps_past_terminal",
            title="a terminal state is given a future",
            hint="Once the pole has fallen, what more can be earned?",
            **masking("np.zeros_like(batch.terminated)"),
        ),
        mistake(
            f"{prefix}time_limit_is_terminal",
            title="a time limit is treated as a terminal state",
            hint="The clock is not part of the state. Was the state any worse for being the last?",
            **masking("(batch.terminated | batch.truncated)"),
        ),
        mistake(
            f"{prefix}wrong_flag",
            title="`truncated` is used where `terminated` is meant",
            hint="One flag says that the task ended, and the other only that we stopped watching.",
            **masking("batch.truncated"),
        ),
        mistake(
            f"{prefix}time_limit_hides_terminal",
            title="a terminal state keeps its future when time runs out on the same step",
            hint="If the pole falls on the very last step, it has still fallen.",
            **masking("(batch.terminated & ~batch.truncated)"),
        ),
        mistake(
            f"{prefix}mask_inverted",
            title="only terminal states are given a future",
            hint="Read your test of `terminated` aloud. Which rows does it keep?",
            **masking("(~batch.terminated)"),
        ),
        mistake(
            f"{prefix}last_reward_lost",
            title="a terminated transition loses its reward",
            hint="The last step has no future, but it was still paid.",
            probe=at_endings,
            edit={RETURN: "return (batch.rewards + gamma * future) * ~batch.terminated"},
        ),
        mistake(
            f"{prefix}no_discount",
            title="γ is left out",
            hint="Which argument does your function never use?",
            probe=ordinary,
            edit={"gamma * ": ""},
            restyled={"loops": {"gamma * ": ""}},
        ),
        mistake(
            f"{prefix}fixed_discount",
            title="γ is fixed at 0.99",
            hint="Use the discount that you are given.",
            probe=ordinary,
            edit={"gamma * ": "0.99 * "},
        ),
        mistake(
            f"{prefix}reward_discounted",
            title="the reward is discounted too",
            hint="The reward comes now. Only what follows it is a step away.",
            probe=ordinary,
            edit={RETURN: f"return gamma * (batch.rewards + {MASK})"},
        ),
        mistake(
            f"{prefix}changes_batch",
            title="the batch's rewards are overwritten",
            hint="Giving an array a second name does not copy it, and `+=` works in place.",
            probe=partial(changes_rewards, targets),
            edit={RETURN: f"y = batch.rewards\n    y += gamma * {MASK}\n    return y"},
        ),
    ]


plain_mistake = partial(
    Mistake, question="dqn_targets", probe=partial(going_on, plain), within=1e-4
)
double_mistake = partial(
    Mistake, question="double_dqn_targets", probe=partial(going_on, double), within=1e-4
)
CHOOSE = "online(batch.next_states).argmax(axis=1)"

TARGET_MISTAKES = [
    *shared("dqn_targets", "", plain),
    plain_mistake(
        "values_this_state",
        title="the future is read from the state that was left",
        hint="A batch has two states in each row. Which does the future start from?",
        edit={"batch.next_states": "batch.states"},
        restyled={"loops": {"batch.next_states": "batch.states"}},
    ),
    plain_mistake(
        "maximum_of_batch",
        title="one maximum is taken over the whole batch",
        hint="Each row has a next state of its own. Along which axis do its actions lie?",
        edit={"max(axis=1)": "max()"},
        restyled={"float32": {", axis=-1": ""}},
    ),
    plain_mistake(
        "mean_of_actions",
        title="the next state's actions are averaged",
        hint="Q-learning values the policy that always does what looks best.",
        edit={"max(axis=1)": "mean(axis=1)"},
    ),
    plain_mistake(
        "index_for_value",
        title="the best action's number is used as its value",
        hint="You need how much the best action is worth, and not which one it is.",
        edit={"max(axis=1)": "argmax(axis=1)"},
        restyled={"float32": {"np.max": "np.argmax"}},
    ),
    plain_mistake(
        "repeats_action",
        title="the next state is valued by the action just taken",
        hint="The batch's actions belong to `states`. In the next state, any action is open.",
        edit={".max(axis=1)": "[np.arange(len(batch.actions)), batch.actions]"},
    ),
    plain_mistake(
        "maximum_from_zero",
        title="the best value so far starts at 0",
        hint="What if every action is worth less?",
        probe=partial(floored, plain),
        edit={"max(axis=1)": "max(axis=1, initial=0)"},
        restyled={"loops": {'-float("inf")': "0"}},
    ),
    *shared("double_dqn_targets", "double_", double),
    double_mistake(
        "target_does_both",
        title="the target network both chooses and values, as in plain DQN",
        hint="Which argument does your function never use?",
        edit={"online(batch": "target(batch"},
        restyled={"loops": {"online.forward": "target.forward"}},
    ),
    double_mistake(
        "online_does_both",
        title="the online network both chooses and values",
        hint="The point is a second opinion on the action that was chosen.",
        edit={"target(batch": "online(batch"},
        restyled={"float32": {"target(x)": "online(x)"}},
    ),
    double_mistake(
        "roles_swapped",
        title="the target network chooses and the online network values",
        hint="The number that goes into a target should come from the network that moves slowly.",
        edit={"choices = online": "choices = target", "future = target": "future = online"},
    ),
    double_mistake(
        "chooses_in_this_state",
        title="the action is chosen in the state that was left",
        hint="The action that you value is taken in the next state, so choose it there.",
        edit={"online(batch.next_states)": "online(batch.states)"},
        restyled={
            "loops": {"online.forward(batch.next_states": "online.forward(batch.states"},
            "reuse": {"online(batch.next_states)": "online(batch.states)"},
        },
    ),
    double_mistake(
        "double_repeats_action",
        title="the next state is valued by the action just taken",
        hint="The batch's actions belong to `states`. In the next state, `online` chooses anew.",
        edit={CHOOSE: "batch.actions"},
    ),
]
