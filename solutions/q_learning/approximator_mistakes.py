"""Mistakes in approximators.py."""

from collections.abc import Callable

import numpy as np

from rlgrade.judge.student import Student
from rlgrade.mistakes import Mistake
from rlgrade_tools.witness import shares_memory, teach

Probe = Callable[[Student], object]

# Enough points that any shift of a tiling parts some pair of them.
POINTS = np.random.default_rng(0).uniform(0, 1, (16, 2))


def lessons(name: str, *arguments: object) -> Probe:
    """Two actions of one state take turns."""
    taught = [(2, 0, 3.5), (2, 1, -1.25), (2, 0, 6.5)]
    return lambda code: code.hold(teach)(getattr(code, name)(*arguments), taught, [2])


def aliasing(name: str, *arguments: object) -> Probe:
    return lambda code: code.hold(shares_memory)(getattr(code, name)(*arguments), 2)


def spreads(name: str, *arguments: object) -> Probe:
    """Whether an update of one state shows in another."""

    def probe(code: Student) -> bool:
        before, after = code.hold(teach)(getattr(code, name)(*arguments), [(2, 0, 9.0)], [5])
        return not np.array_equal(before, after)

    return probe


def similarities(name: str, *arguments: object) -> Probe:
    """The number of features and their dot products, which no order of the features changes."""

    def probe(code: Student) -> object:
        features = np.array([getattr(code, name)(point, *arguments) for point in POINTS])
        return features.shape, features @ features.T

    return probe


means = lessons("SampleMeanTable", 2, 1.0)
steps = lessons("ConstantStepTable", 2, 0.25, 1.0)
descent = lessons("LinearApproximator", lambda x: np.array([1.0, x]), 2, 2, 0.1, 1.0)
tiling = similarities("tile_features", 2, 3)
waves = similarities("fourier_features", 2)

OWN_STORAGE = "The next update then changes an array that the caller still holds. Return a copy."
WHOLE_NUMBERS = "NumPy takes an array's type from its first contents, and then drops fractions."

APPROXIMATOR_MISTAKES = [
    Mistake(
        "initial_counted",
        question="SampleMeanTable",
        title="the initial value is averaged in",
        hint="After one target, the mean is that target. What is your first step size?",
        probe=means,
        edit={"/ count": "/ (count + 1)"},
        restyled={"loops": {"action), [])": "action), [self.initial])"}},
    ),
    Mistake(
        "count_per_state",
        question="SampleMeanTable",
        title="a state's actions share one count",
        hint="Each action's mean is over its own targets.",
        probe=means,
        edit={"counts[state, action]": "counts[state]", "get((state, action), 0)": "get(state, 0)"},
    ),
    Mistake(
        "own_storage",
        question="SampleMeanTable",
        title="predict hands out the table's own row",
        hint=OWN_STORAGE,
        probe=aliasing("SampleMeanTable", 2, 1.0),
        edit={"self.unseen).copy()": "self.unseen)"},
    ),
    Mistake(
        "whole_numbers",
        question="SampleMeanTable",
        title="a whole initial value makes a table of integers",
        hint=WHOLE_NUMBERS,
        probe=lessons("SampleMeanTable", 2, 1),
        edit={"float(initial)": "initial"},
    ),
    Mistake(
        "one_row_for_all",
        question="ConstantStepTable",
        title="all states share one row",
        hint="A new state needs an array of its own.",
        probe=spreads("ConstantStepTable", 2, 0.25, 1.0),
        edit={"self.unseen.copy())": "self.unseen)"},
    ),
    Mistake(
        "own_storage",
        question="ConstantStepTable",
        title="predict hands out the table's own row",
        hint=OWN_STORAGE,
        probe=aliasing("ConstantStepTable", 2, 0.25, 1.0),
        edit={"self.unseen).copy()": "self.unseen)"},
    ),
    Mistake(
        "target_added",
        question="ConstantStepTable",
        title="a share of the target is added, and nothing is taken away",
        hint="If the prediction already equals the target, it should not move.",
        probe=steps,
        edit={"(target - row[action])": "target"},
    ),
    Mistake(
        "whole_numbers",
        question="ConstantStepTable",
        title="a whole initial value makes a table of integers",
        hint=WHOLE_NUMBERS,
        probe=lessons("ConstantStepTable", 2, 0.3, 1),
        edit={"float(initial)": "initial"},
    ),
    Mistake(
        "ascends",
        question="LinearApproximator",
        title="the update moves away from the target",
        hint="Descent goes against the gradient. Check both signs.",
        probe=descent,
        edit={"[action] +=": "[action] -="},
        restyled={"float32": {"-= self.lr": "+= self.lr"}},
    ),
    Mistake(
        "initial_forgotten",
        question="LinearApproximator",
        title="the update measures its miss without the initial value",
        hint="The miss is between the target and the whole prediction.",
        probe=descent,
        edit={"self.predict(state)[action]": "self.weights[action] @ self.features(state)"},
    ),
    Mistake(
        "initial_in_weights",
        question="LinearApproximator",
        title="the weights start at the initial value",
        hint="A new approximator predicts `initial` in every state, whatever its features are.",
        probe=descent,
        edit={
            "np.zeros((actions, size))": "np.full((actions, size), float(initial))",
            "self.initial + ": "",
        },
    ),
    Mistake(
        "no_features_in_gradient",
        question="LinearApproximator",
        title="every weight moves by the same amount",
        hint="How much does each weight affect this state's prediction?",
        probe=descent,
        edit={"miss * self.features(state)": "miss"},
    ),
    Mistake(
        "tilings_not_shifted",
        question="tile_features",
        title="the tilings all lie on top of each other",
        hint="Then they say no more than one does. How far should tiling k be shifted?",
        probe=tiling,
        edit={"point * tiles + k / tilings": "point * tiles"},
    ),
    Mistake(
        "no_pi",
        question="fourier_features",
        title="π is missing from the cosine",
        hint="The slowest wave should run from 1 to -1 as the point goes from 0 to 1.",
        probe=waves,
        edit={"np.pi * ": ""},
    ),
    Mistake(
        "two_pi",
        question="fourier_features",
        title="the cosine has 2π in place of π",
        hint="The slowest wave should run from 1 to -1 as the point goes from 0 to 1.",
        probe=waves,
        edit={"np.pi * ": "2 * np.pi * "},
    ),
    Mistake(
        "order_left_out",
        question="fourier_features",
        title="the frequencies stop one short",
        hint="They run from 0 to the order, inclusive.",
        probe=waves,
        edit={"range(order + 1)": "range(max(order, 1))"},
    ),
]
