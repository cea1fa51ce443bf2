"""Misconceptions about REINFORCE, each as an edit of the reference."""

from functools import partial

import symptoms
from _shared import common

from rlgrade.mistakes import Misconception, mistake

SUMMED_FORWARDS = Misconception(
    "summed_forwards",
    "a step's return sums the rewards before it",
    "An action can affect only what comes after it. From which end should the sum grow?",
)
FROM_THE_START = Misconception(
    "from_the_start",
    "rewards are discounted from the start of the game",
    "From which step should the power of γ count?",
)
INTEGER_ARRAY = Misconception(
    "integer_array",
    "the returns of integer rewards are cut to whole numbers",
    "An array made like an integer array holds integers. What type has yours?",
)
PER_GAME = Misconception(
    "per_game",
    "each game is normalised by itself",
    "Then a long game looks no better than a short one. Whose mean and spread are wanted?",
)
ZERO_SPREAD = Misconception(
    "zero_spread", "equal returns give 0/0", "One NaN ruins every weight. What is asked for here?"
)
CHOSEN_ONLY = Misconception(
    "chosen_only",
    "only the chosen action's logit gets a gradient",
    "Every logit is in the softmax's denominator. What does raising another one do?",
)
NEXT_OBSERVATION = Misconception(
    "next_observation",
    "each action is stored with the observation that followed it",
    "On which observation was the action chosen?",
)
WRONG_WAY = Misconception(
    "wrong_way",
    "the update makes good actions less likely",
    "Adam goes downhill. Is your gradient that of the loss, or of the expected return?",
)
ONE_BATCH = Misconception(
    "one_batch",
    "every update learns from the first batch",
    "The gradient is right only for games that the present policy played.",
)
OPTIMIZER_UNUSED = Misconception(
    "optimizer_unused",
    "the optimizer that was passed in never takes a step",
    "Do you update at all, and with that optimizer? A new Adam forgets its running averages.",
)

probabilities = partial(mistake, "action_probabilities", probe=symptoms.overflow)
sample = partial(mistake, "sample_actions", probe=symptoms.draws)
returns = partial(mistake, "discounted_returns")
normalize = partial(mistake, "normalize_returns", within=1e-4)
play = partial(mistake, "play_games", probe=symptoms.steps)
update = partial(mistake, "reinforce_update", within=1e-4)
train = partial(mistake, "train", probe=symptoms.training_counts)

MISTAKES = [
    probabilities(common.SOFTMAX_OVERFLOWS, {" - logits.max(axis=1, keepdims=True)": ""}),
    probabilities(common.ONE_SHIFT, {"max(axis=1, keepdims=True)": "max()"}),
    probabilities(common.UNSAFE_SHIFT, {".max(": ".min("}, row_loops={"max(logits)": "logits[-1]"}),
    sample(common.NEVER_DRAWS, {"(draws >= boundaries).sum": "probabilities.argmax"}),
    sample(common.SHARED_DRAW, {"(len(probabilities), 1)": ""}),
    sample(common.RESEEDED, {"rng.random(": "np.random.default_rng(0).random("}),
    returns(SUMMED_FORWARDS, {"reversed(": "("}),
    returns(common.NO_DISCOUNT, {"gamma * following": "following"}),
    returns(FROM_THE_START, {"[step] + gamma * ": "[step] * gamma**step + "}),
    returns(INTEGER_ARRAY, {"np.zeros(len(game_rewards))": "np.zeros_like(game_rewards)"}),
    normalize(PER_GAME, {"mean) / spread": "game_returns.mean()) / (game_returns.std() + 1e-8)"}),
    normalize(ZERO_SPREAD, {" + 1e-8": ""}),
    mistake("log_probability_gradient", CHOSEN_ONLY, {"chosen - ": "chosen - chosen * "}),
    play(common.COUNTS_AFTER_END, {"lengths += playing": "lengths += 1"}, probe=symptoms.overruns),
    play(common.LAST_STEP_LOST, {"+= playing": "+= playing & ~(terminated | truncated)"}),
    play(common.STOPS_AT_FIRST_END, {"any()": "all()"}, game_loops={"all(done)": "any(done)"}),
    play(common.TRUNCATION_IGNORED, {"(terminated | truncated)": "terminated"}),
    play(NEXT_OBSERVATION, {"(current, pushes": "(after, pushes"}),
    play(
        common.NEVER_DRAWS,
        {"sample_actions": "np.argmax", "), rng)": "), 1)"},
        probe=symptoms.never_draws,
    ),
    update(WRONG_WAY, {"-advantages": "advantages"}, game_loops={"total -=": "total +="}),
    update(common.GRADIENT_OF_SUM, {" / len(taken)": ""}),
    update(PER_GAME, {"normalize_returns(to_go)": "[normalize_returns([g])[0] for g in to_go]"}),
    train(ONE_BATCH, {"batch = play": "batch = batch if curve else play"}),
    train(OPTIMIZER_UNUSED, {"optimizer, batch": "Adam(network, optimizer.learning_rate), batch"}),
]
