"""Misconceptions about bandits, each as an edit of the reference."""

from functools import partial

import symptoms
from _shared import common

from rlgrade.mistakes import Misconception, mistake

NOT_IN_PLACE = Misconception(
    "not_in_place",
    "the caller's arrays do not change",
    "Assigning to a name makes a new array. Which assignments write into the old one?",
)
RUNS_MIXED = Misconception(
    "runs_mixed",
    "every run is updated with every run's arm",
    "A colon for the rows selects whole columns. How do you select one entry in each row?",
)
UNTRIED_BEATEN = Misconception(
    "untried_beaten",
    "an arm that pays well keeps the others from being tried",
    "What is an untried arm worth in your code? Could a reward be larger than that?",
)
RUNS_SHARE_DRAWS = Misconception(
    "runs_share_draws", "runs explore together", "How many random numbers does one step need?"
)
LATE_EXPLORATION = Misconception(
    "late_exploration", "the opening round never explores", "From which step does the coin apply?"
)
T_FROM_ONE = Misconception(
    "t_from_one",
    "t counts the pull that is being chosen",
    "Just after the opening round, how many pulls have been made?",
)
UCB1_BONUS = Misconception(
    "ucb1_bonus",
    "the bonus is √2 times too large",
    "Other books scale the bonus differently. Which constant does that job here?",
)
NO_BASELINE = Misconception(
    "no_baseline",
    "the reward is not compared with a baseline",
    "If every arm pays about 100, which preferences should rise?",
)
EARLY_BASELINE = Misconception(
    "early_baseline",
    "the baseline already includes the new reward",
    "Which comes first: using the baseline or updating it?",
)
BASELINE_FROM_ZERO = Misconception(
    "baseline_from_zero",
    "the first reward is compared with 0",
    "What is the baseline when there are no earlier rewards?",
)
OTHERS_STAY = Misconception(
    "others_stay",
    "the arms that were not pulled do not move",
    "What is the indicator minus π for an arm that was not pulled?",
)
VARIANCE_FOR_SD = Misconception(
    "variance_for_sd",
    "the variance stands in for the standard deviation",
    "Which of the two has the units of a reward?",
)
OPENING_ROUND = Misconception(
    "opening_round",
    "every arm is tried once first",
    "What does the posterior say about an arm that was never pulled?",
)

epsilon_greedy = partial(
    mistake, "epsilon_greedy", probe=symptoms.exploration, within=symptoms.SHARES
)
ucb = partial(mistake, "ucb", probe=symptoms.path("ucb"))
softmax = partial(mistake, "softmax", probe=symptoms.overflow)
sample_arms = partial(mistake, "sample_arms", probe=symptoms.draws)
thompson = partial(mistake, "thompson", probe=symptoms.second_pull, within=symptoms.SHARES)
bayes_ucb = partial(mistake, "bayes_ucb", probe=symptoms.path("bayes_ucb"))
gradient = partial(mistake, "gradient", probe=symptoms.preferences("gradient"), within=1e-4)
biased = partial(
    mistake, "gradient_biased", probe=symptoms.preferences("gradient_biased"), within=1e-4
)

UNTRIED_FIRST = {"(centre + ": "(1e9 * (counts == 0) + centre + "}
OTHER_ARM = {"rng.integers(": "(best + rng.integers(1, ", "), best)": ")) % bandit.arms, best)"}
BASELINES = {
    NO_BASELINE: {"(rewards - baseline)": "rewards"},
    EARLY_BASELINE: {"earned / t if t else rewards": "(earned + rewards) / (t + 1)"},
    BASELINE_FROM_ZERO: {"earned / t if t else rewards": "earned / max(t, 1)"},
}

MISTAKES = [
    mistake("update_means", NOT_IN_PLACE, {"pulled = ": "return\n    pulled = "}),
    mistake("update_means", RUNS_MIXED, {"np.arange(len(chosen))": "slice(None)"}),
    mistake("greedy", UNTRIED_BEATEN, {"np.inf": "0"}, probe=symptoms.arms_tried("greedy")),
    epsilon_greedy(UNTRIED_BEATEN, {"np.inf": "0"}, probe=symptoms.arms_tried("epsilon_greedy")),
    epsilon_greedy(
        RUNS_SHARE_DRAWS, {"random(bandit.runs)": "random()"}, probe=symptoms.runs_explore_together
    ),
    epsilon_greedy(
        LATE_EXPLORATION,
        {"< epsilon": "< epsilon * counts.all()"},
        probe=symptoms.opens_without_exploring,
    ),
    epsilon_greedy(common.EPSILON_INVERTED, {"< epsilon": "> epsilon"}),
    epsilon_greedy(common.EXPLORES_OTHERS_ONLY, OTHER_ARM),
    ucb(
        UNTRIED_BEATEN,
        {"np.full(bandit.runs, t)": "np.where(counts, means, 0).argmax(1)"},
        probe=symptoms.arms_tried("ucb"),
    ),
    ucb(T_FROM_ONE, {"log(t)": "log(t + 1)"}, global_numpy={"log(t)": "log(t + 1)"}),
    ucb(UCB1_BONUS, {"np.log(t)": "2 * np.log(t)"}),
    softmax(common.SOFTMAX_OVERFLOWS, {" - preferences.max(axis=1, keepdims=True)": ""}),
    softmax(common.ONE_SHIFT, {"max(axis=1, keepdims=True)": "max()"}),
    softmax(common.UNSAFE_SHIFT, {".max(": ".mean("}),
    sample_arms(common.NEVER_DRAWS, {"edges = ": "return probabilities.argmax(1)\n    _ = "}),
    sample_arms(common.SHARED_DRAW, {"(len(probabilities), 1)": ""}),
    sample_arms(common.RESEEDED, {"rng.random(": "np.random.default_rng(0).random("}),
    gradient(
        common.NEVER_DRAWS,
        {"sample_arms(policy, rng)": "policy.argmax(1)"},
        probe=symptoms.never_wavers,
    ),
    gradient(OTHERS_STAY, {"[chosen] - policy": "[chosen] * (1 - policy)"}),
    *(gradient(misconception, edit) for misconception, edit in BASELINES.items()),
    *(biased(misconception, edit) for misconception, edit in BASELINES.items()),
    mistake("posterior", VARIANCE_FOR_SD, {"np.sqrt(precision)": "precision"}),
    thompson(VARIANCE_FOR_SD, {"spread *": "spread**2 *"}, global_numpy={"np.sqrt(var)": "var"}),
    thompson(OPENING_ROUND, UNTRIED_FIRST),
    bayes_ucb(VARIANCE_FOR_SD, {"c * spread": "c * spread**2"}),
    bayes_ucb(OPENING_ROUND, UNTRIED_FIRST, probe=symptoms.opening_and_path),
]
