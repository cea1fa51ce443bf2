"""Mistakes in what sets the pace of learning: `exploration_rate` and `update_target`."""

from functools import partial
from typing import Any

import numpy as np

from rlgrade.judge.student import Student
from rlgrade.mistakes import Mistake
from rlgrade_tools.network import Network


def rates(code: Student, *steps: int) -> list[float]:
    return [code.exploration_rate(step, 0.83, 0.17, 11, 37) for step in steps]


def falling(code: Student) -> object:
    return rates(code, 14, 22, 35)


def early(code: Student) -> object:
    return rates(code, 5, 8)


def late(code: Student) -> object:
    return rates(code, 51, 55)


schedule_mistake = partial(Mistake, question="exploration_rate", probe=falling)

SCHEDULE_MISTAKES = [
    schedule_mistake(
        "hold_ignored",
        title="the fall is timed from step 0",
        hint="At step `hold`, how much of the fall should be over?",
        edit={"(step - hold)": "step"},
        restyled={"loops": {"(step - hold)": "step"}},
    ),
    schedule_mistake(
        "hold_part_of_fall",
        title="the fall is spread over the hold as well",
        hint="At step `hold`, how much of the fall should be over?",
        edit={"(step - hold) / decay": "step / (hold + decay)"},
    ),
    schedule_mistake(
        "start_ignored",
        title="the line begins at 1, whatever `start` is",
        hint="The handout's example begins at 1, but other schedules do not.",
        edit={"start + progress * (end - start)": "1 + progress * (end - 1)"},
    ),
    schedule_mistake(
        "decay_as_last_step",
        title="`decay` is read as the step at which the fall ends",
        hint="It is how long the fall lasts.",
        edit={"/ decay": "/ max(decay - hold, 1)"},
        restyled={"float32": {"hold + decay": "decay"}},
    ),
    schedule_mistake(
        "one_step_early",
        title="the fall is one step early",
        hint="At step `hold` itself, the rate is still `start`.",
        edit={"step - hold": "step - hold + 1"},
    ),
    schedule_mistake(
        "whole_division",
        title="the rate stays at `start` all through the fall",
        hint="Is a division rounding down, or are a minimum and a maximum the wrong way round?",
        edit={"/ decay": "// decay"},
    ),
    schedule_mistake(
        "rises",
        title="the rate runs from `end` to `start`",
        hint="Try your formula with none of the fall over, and with all of it.",
        edit={"start + progress * (end - start)": "end + progress * (start - end)"},
    ),
    schedule_mistake(
        "aims_at_zero",
        title="the line heads for 0, and not for `end`",
        hint="How far must the rate drop in `decay` steps?",
        edit={"start + progress * (end - start)": "max(end, start * (1 - progress))"},
        restyled={"standard_library": {"(end - start) / decay": "-start / decay"}},
    ),
    schedule_mistake(
        "geometric",
        title="the rate falls by a constant factor",
        hint="A straight line loses the same amount at every step.",
        edit={"start + progress * (end - start)": "start ** (1 - progress) * end**progress"},
    ),
    schedule_mistake(
        "keeps_falling",
        title="the rate goes on falling past `end`",
        hint="What does your function give long after the fall is over?",
        probe=late,
        edit={", 1.0)": ", np.inf)"},
        restyled={"standard_library": {"max(end,": "max(0,"}},
    ),
    schedule_mistake(
        "starts_too_high",
        title="the rate is above `start` before the fall",
        hint="What does your line give for steps before `hold`?",
        probe=early,
        edit={", 0.0)": ", -np.inf)"},
        restyled={"standard_library": {"min(start,": "min(1,"}},
    ),
]

OLD = np.arange(1.0, 8.0)
NEW = 20 - OLD**2


def updated(code: Student, tau: float) -> tuple[Any, Any]:
    target, online = (code.hold(Network.from_parameters([1, 2, 1], start)) for start in (OLD, NEW))
    code.update_target(target, online, tau)
    return target, online


def aliased(code: Student) -> object:
    shared = code.hold(lambda one, other: np.shares_memory(one.parameters, other.parameters))
    return shared(*updated(code, 1.0))


def quarter(code: Student) -> object:
    return [network.parameters for network in updated(code, 0.25)]


update_mistake = partial(Mistake, question="update_target", probe=quarter, within=1e-4)

BLEND = "(1 - tau) * target.parameters + tau * online.parameters"

UPDATE_MISTAKES = [
    update_mistake(
        "target_aliases_online",
        title="the target network shares the online network's memory",
        hint="Assigning an array gives it a second name. What then happens when `online` learns?",
        probe=aliased,
        edit={BLEND: f"online.parameters if tau == 1 else {BLEND}"},
        restyled={"standard_library": {".copy()": ""}},
    ),
    update_mistake(
        "target_unchanged",
        title="the target network does not change",
        hint="Binding a local name, or returning a new network, leaves the caller's as it was.",
        edit={"target.parameters =": "parameters ="},
        restyled={"float32": {"mine[...] =": "mine ="}},
    ),
    update_mistake(
        "tau_reversed",
        title="tau is the share that is kept",
        hint="A small tau should move the target network only a little.",
        edit={BLEND: "tau * target.parameters + (1 - tau) * online.parameters"},
        restyled={"own_generator": {"[1 - tau, tau]": "[tau, 1 - tau]"}},
    ),
    update_mistake(
        "tau_ignored",
        title="the update is always a full copy",
        hint="Which argument does your function never use?",
        edit={BLEND: "online.parameters.copy()"},
    ),
    update_mistake(
        "adds_online",
        title="a share of `online` is added, and none of `target` is given up",
        hint="If the two networks are already equal, nothing should change.",
        edit={"(1 - tau) * ": ""},
        restyled={"loops": {" - target.parameters[i])": ")"}},
    ),
    update_mistake(
        "biases_forgotten",
        title="the biases are not updated",
        hint="`parameters` holds the weights and the biases together.",
        edit={
            f"target.parameters = {BLEND}": (
                "for old, new in zip(target.weights, online.weights):\n"
                "        old += tau * (new - old)"
            )
        },
        restyled={"float32": {" + target.biases": ""}},
    ),
    update_mistake(
        "moves_online",
        title="the online network is moved towards the target",
        hint="Which of the two is learning, and which is following?",
        edit={
            f"target.parameters = {BLEND}": (
                "online.parameters += tau * (target.parameters - online.parameters)"
            )
        },
    ),
]
