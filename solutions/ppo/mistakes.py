"""The misconceptions that get a name, each with an edit of the reference that makes it."""

from _shared import common

from rlgrade.mistakes import Misconception, mistake

ACROSS_EPISODES = Misconception(
    "across_episodes",
    "an advantage takes in errors from the episode after a time limit",
    "The row after a truncated one belongs to a new episode. Did this action affect it?",
)
ALWAYS_CLIPPED = Misconception(
    "always_clipped",
    "the ratio is clipped even where the policy has become worse",
    "If a bad action has become far likelier, should its gradient be zero?",
)
VALUES_BROADCAST = Misconception(
    "values_broadcast",
    "every value is compared with every return",
    "What shape does (rows, 1) minus (rows,) have?",
)
ENDS = "(rollout.terminated | rollout.truncated)"

MISTAKES = [
    mistake("gae", common.PAST_TERMINAL, {" * ~rollout.terminated": ""}),
    mistake("gae", common.TIME_LIMIT_AS_TERMINAL, {"~rollout.terminated": f"~{ENDS}"}),
    mistake("gae", ACROSS_EPISODES, {ENDS: "rollout.terminated"}),
    mistake("clipped_loss", ALWAYS_CLIPPED, {"torch.minimum(ratios * advantages, ": "("}),
    mistake("ppo_loss", VALUES_BROADCAST, {".squeeze(1)": ""}),
]
