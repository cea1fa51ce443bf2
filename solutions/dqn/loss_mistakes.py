"""Mistakes in `loss_gradient`. Each probe looks at one half of the result, in one regime."""

from functools import partial
from typing import Any

import numpy as np

from rlgrade.judge.student import Student
from rlgrade.mistakes import Mistake

SMALL = [0.5, -0.25, 0.75, -0.625]
LARGE = [3.0, -4.5, 2.25, -7.0]


def arguments(errors: list[float]) -> tuple[Any, ...]:
    q_values = np.array([[1, 2, 4], [5, 3, -1], [0.5, 6, 2], [-2, 1.5, 3]])
    actions = np.array([0, 2, 0, 1])
    return q_values, actions, q_values[np.arange(4), actions] - errors


def call(code: Student, errors: list[float], delta: float = 1.0) -> Any:
    return code.loss_gradient(*arguments(errors), delta)


def small_loss(code: Student) -> object:
    return call(code, SMALL)[0]


def large_loss(code: Student) -> object:
    return call(code, LARGE)[0]


def small_gradient(code: Student) -> object:
    return call(code, SMALL)[1]


def large_gradient(code: Student) -> object:
    return call(code, LARGE)[1]


def wide_loss(code: Student) -> object:
    return call(code, LARGE, 2.0)[0]


def wide_gradient(code: Student) -> object:
    return call(code, LARGE, 2.0)[1]


def unused_action_shape(code: Student) -> object:
    return np.shape(
        code.loss_gradient(np.ones((4, 3)), np.array([0, 1, 1, 0]), np.zeros(4), 1.0)[1]
    )


def spreads(code: Student) -> bool:
    return int(np.count_nonzero(call(code, SMALL)[1])) > len(SMALL)


def changes_q_values(code: Student) -> bool:
    given = arguments(SMALL)
    code.loss_gradient(*given, 1.0)
    return not np.array_equal(given[0], arguments(SMALL)[0])


loss_mistake = partial(Mistake, question="loss_gradient", within=1e-4)

SLOPES = "slopes / len(rows)"
LOSSES = "slopes * (errors - slopes / 2)"

LOSS_MISTAKES = [
    loss_mistake(
        "gradient_sign",
        title="the gradient has the wrong sign",
        hint="If a Q-value is above its target, does raising it raise the loss? Adam subtracts.",
        probe=small_gradient,
        edit={"q_values[rows, actions] - targets": "targets - q_values[rows, actions]"},
        restyled={"loops": {"= g / n": "= -g / n"}},
    ),
    loss_mistake(
        "gradient_of_sum",
        title="the gradient is that of the sum, and not of the mean",
        hint="How much of the mean does one row make up?",
        probe=small_gradient,
        edit={SLOPES: "slopes"},
        restyled={"float32": {" / len(e)": ""}},
    ),
    loss_mistake(
        "mean_over_actions",
        title="the mean is taken over every entry of `q_values`",
        hint="A row has one error, however many actions there are.",
        probe=small_gradient,
        edit={SLOPES: "slopes / q_values.size"},
        restyled={"own_generator": {"inner / len(gap)": "inner / gap.size"}},
    ),
    loss_mistake(
        "half_dropped",
        title="the gradient of small errors is twice too large",
        hint="Differentiate the loss again, with its factor of a half.",
        probe=small_gradient,
        edit={SLOPES: f"2 * {SLOPES}"},
        restyled={"loops": {"g = e\n": "g = 2 * e\n"}},
    ),
    loss_mistake(
        "gradient_shape",
        title="the gradient has one number per row",
        hint="It needs an entry for each Q-value, including those that the loss does not touch.",
        probe=small_gradient,
        edit={"mean()), gradient": f"mean()), {SLOPES}"},
    ),
    loss_mistake(
        "actions_counted_from_batch",
        title="the gradient lacks the column of an action that no row took",
        hint="Which argument says how many actions there are?",
        probe=unused_action_shape,
        edit={"np.zeros(q_values.shape)": "np.zeros((len(rows), actions.max() + 1))"},
    ),
    loss_mistake(
        "greedy_action_trained",
        title="the best action is trained in place of the one taken",
        hint="A transition says nothing about actions that were not tried.",
        probe=small_loss,
        edit={"errors = q_values[rows, actions]": "errors = q_values.max(axis=1)"},
    ),
    loss_mistake(
        "every_action_trained",
        title="actions that were not taken get a gradient",
        hint="Would the loss change at all if one of their Q-values did?",
        probe=spreads,
        edit={f"gradient[rows, actions] = {SLOPES}": "gradient[:] = slopes[:, None] / len(rows)"},
        restyled={"float32": {"onehot * de": "np.ones_like(q) * de"}},
    ),
    loss_mistake(
        "loss_summed",
        title="the loss is a sum, and not a mean",
        hint="A batch twice the size should have about the same loss.",
        probe=small_loss,
        edit={"losses.mean()": "losses.sum()"},
        restyled={"loops": {"total / n": "total"}},
    ),
    loss_mistake(
        "gradient_unclipped",
        title="large errors get the gradient of the squared error",
        hint="Sketch the Huber loss. How steep is it beyond delta?",
        probe=large_gradient,
        edit={SLOPES: "errors / len(rows)"},
        restyled={"loops": {"g = delta if e > 0 else -delta": "g = e"}},
    ),
    loss_mistake(
        "no_absolute_value",
        title="large negative errors are treated as small",
        hint="The size of the error decides the branch, whatever its sign.",
        probe=large_gradient,
        edit={"np.clip(errors, -delta, delta)": "np.minimum(errors, delta)"},
        restyled={"loops": {"if abs(e) <=": "if e <="}},
    ),
    loss_mistake(
        "slope_unsigned",
        title="large errors all push the same way",
        hint="Far to the left of zero, does the loss slope up or down?",
        probe=large_gradient,
        edit={SLOPES: "np.where(errors < -delta, delta, slopes) / len(rows)"},
        restyled={"float32": {"delta * np.sign(e)": "delta"}},
    ),
    loss_mistake(
        "squared_loss",
        title="the loss is the squared error everywhere",
        hint="Beyond delta, the Huber loss is a straight line.",
        probe=large_loss,
        edit={LOSSES: "errors**2 / 2"},
    ),
    loss_mistake(
        "loss_without_absolute_value",
        title="the loss of large negative errors is squared",
        hint="The size of the error decides the branch, whatever its sign.",
        probe=large_loss,
        edit={LOSSES: f"np.where(errors <= delta, errors**2 / 2, {LOSSES})"},
    ),
    loss_mistake(
        "loss_jumps",
        title="the loss jumps where its two parts meet",
        hint="Work out both parts at an error of exactly delta. They should agree.",
        probe=large_loss,
        edit={LOSSES: "np.where(slopes == errors, errors**2 / 2, slopes * errors)"},
        restyled={"loops": {" - 0.5 * delta": ""}},
    ),
    loss_mistake(
        "delta_ignored",
        title="large errors have a slope of 1, whatever delta is",
        hint="Delta sets where the parabola ends, and so how steep the lines beyond it are.",
        probe=wide_gradient,
        edit={"-delta, delta": "-1, 1"},
        restyled={"float32": {"delta * np.sign(e)": "np.sign(e)"}},
    ),
    loss_mistake(
        "loss_lacks_delta",
        title="the loss of large errors lacks a factor of delta",
        hint="With delta = 2, work out both parts at an error of 2. They should agree.",
        probe=wide_loss,
        edit={LOSSES: "np.where(slopes == errors, errors**2 / 2, np.abs(errors) - delta / 2)"},
    ),
    loss_mistake(
        "changes_q_values",
        title="`q_values` is overwritten",
        hint="The gradient needs an array of its own.",
        probe=changes_q_values,
        edit={"gradient = np.zeros(q_values.shape)": "gradient = q_values\n    gradient[:] = 0"},
    ),
]
