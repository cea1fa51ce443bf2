"""Misconceptions about control and search, each as an edit of the reference."""

from functools import partial

import symptoms
from _shared import common

from rlgrade.mistakes import Misconception, mistake

TRANSPOSED = Misconception(
    "transposed",
    "the parameters are read feature by feature",
    "Which entries of a row belong to one joint? Work through the handout's example.",
)
TANH_AS_FRACTION = Misconception(
    "tanh_as_fraction",
    "tanh is used as if it ran from 0 to 1",
    "What does your function return for a very negative drive?",
)
KEEPS_WORST = Misconception(
    "keeps_worst", "the lowest scores are kept", "In which direction does your sort run?"
)
KEEPS_ALL_TIES = Misconception(
    "keeps_all_ties",
    "every sample that ties with the last elite is kept",
    "How many samples can a threshold on the score let in?",
)
SD_AS_VARIANCE = Misconception(
    "sd_as_variance", "`std` is used as a variance", "What is on a covariance matrix's diagonal?"
)
BEST_SAMPLE = Misconception(
    "best_sample",
    "a sample is returned in place of the mean",
    "The best score may be luck. What does the last Gaussian say?",
)

rollout = partial(mistake, "rollout_returns", within=1e-4)
search = partial(mistake, "cross_entropy_method")

MISTAKES = [
    mistake("target_angles", TRANSPOSED, {"len(low), -1)": "-1, len(low)).transpose(0, 2, 1)"}),
    mistake("target_angles", TANH_AS_FRACTION, {"(np.tanh(drives) + 1) / 2": "np.tanh(drives)"}),
    rollout(common.COUNTS_AFTER_END, {"rewards * playing": "rewards"}),
    rollout(common.LAST_STEP_LOST, {"* playing": "* playing * ~(terminated | truncated)"}),
    rollout(common.STOPS_AT_FIRST_END, {"playing.any()": "playing.all()"}),
    rollout(common.TRUNCATION_IGNORED, {"(terminated | truncated)": "terminated"}),
    rollout(common.NO_DISCOUNT, {"weight *= gamma": "pass"}),
    rollout(common.REWARD_DISCOUNTED, {"weight = 1.0": "weight = gamma"}, loops={"t = 0": "t = 1"}),
    mistake("refit", KEEPS_WORST, {"[-elites:]": "[:elites]"}, probe=symptoms.fit),
    mistake("refit", KEEPS_ALL_TIES, {"np.argsort": "scores >= np.sort", "elites:]": "elites]"}),
    search(SD_AS_VARIANCE, {"std * ": "std**0.5 * "}, probe=symptoms.first_spread, within=0.15),
    search(
        BEST_SAMPLE,
        {"return mean": "return samples[history[-1].argmax()]"},
        probe=symptoms.returns_a_sample,
    ),
]
