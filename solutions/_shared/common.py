"""What to tell a student about misconceptions that recur across assignments.

A title says what the code does, as a probe can see it, and never how the code is written. A hint
asks a question, and gives no answer.
"""

from rlgrade.mistakes import Misconception

# Maxima and expectations

MAX_FROM_ZERO = Misconception(
    "max_from_zero",
    "it is right while the best action is worth more than 0, and wrong when none is",
    "Where does your best value so far start? What if every action is worth less than that?",
)
FINITE_START = Misconception(
    "finite_start",
    "it goes wrong when every action's value is far enough below 0",
    "Where does your best value so far start? Only one number is below all others.",
)
ARGMAX_FOR_MAX = Misconception(
    "argmax_for_max",
    "the best action's number is used in place of its value",
    "One function says where the largest entry is, and another what it is.",
)
NO_DISCOUNT = Misconception(
    "no_discount",
    "the future is not discounted by the gamma that was passed in",
    "Is gamma used at every step into the future, and does each call pass it on?",
)
REWARD_DISCOUNTED = Misconception(
    "reward_discounted",
    "the reward of the step itself is discounted",
    "That reward arrives now. Which part of the sum lies in the future?",
)
UNWEIGHTED = Misconception(
    "unweighted",
    "outcomes are not weighted by their probabilities",
    "A likely outcome should count for more than a rare one. Where do the probabilities come in?",
)
ONE_OUTCOME = Misconception(
    "one_outcome",
    "one next state stands in for the expectation over all of them",
    "An action can lead to several states. Does each of them add its share?",
)

# Dynamic programming

IGNORES_POLICY = Misconception(
    "ignores_policy",
    "the policy makes no difference to its evaluation",
    "Which action should be backed up in each state? Not the best one, nor all of them.",
)
IGNORES_REWARD = Misconception(
    "ignores_reward",
    "the greedy step leaves out the reward",
    "Two actions that lead to the same state can still pay differently.",
)
IGNORES_FUTURE = Misconception(
    "ignores_future",
    "where an action leads makes little or no difference to the greedy step",
    "Is each next state's value there, weighted by its probability and by nothing else?",
)
ENDS_EARLY = Misconception(
    "ends_early",
    "the loop ends while the policy is still changing",
    "Could two different policies pass your test for no change? Is there a cap on the rounds?",
)
TOL_IGNORED = Misconception(
    "tol_ignored",
    "a smaller tol does not make the result more accurate",
    "Does the stopping test use tol, and does each call pass it on?",
)
STOPS_AT_ONCE = Misconception(
    "stops_at_once",
    "the values are those of the first sweep or two",
    "What does your stopping test see then? Are old and new values still two different arrays?",
)
SIGNED_CHANGE = Misconception(
    "signed_change",
    "the stopping test sees changes in one direction only, or lets rises and falls cancel",
    "Values can fall as well as rise. Take the size of each change before you combine them.",
)
ONE_STATE_SETTLED = Misconception(
    "one_state_settled",
    "the sweeps stop as soon as one state has settled",
    "They must go on while any state still changes.",
)
RELATIVE_STOP = Misconception(
    "relative_stop",
    "the larger the values, the larger a change the stopping test lets pass",
    "tol is an absolute amount. If you use `np.allclose` or `np.isclose`, read about `rtol`.",
)
SWEEPS_CAPPED = Misconception(
    "sweeps_capped",
    "the sweeps are cut off before the values settle",
    "With gamma near 1, thousands are needed. Let tol decide when to stop.",
)

# How episodes end

PAST_TERMINAL = Misconception(
    "past_terminal",
    "a terminal state is given a future",
    "An approximator predicts something for every state. What is left to earn after the end?",
)
TERMINAL_REWARD_LOST = Misconception(
    "terminal_reward_lost",
    "a step into a terminal state loses its reward",
    "A terminal state has no future, but the step into it was still paid.",
)
TIME_LIMIT_AS_TERMINAL = Misconception(
    "time_limit_as_terminal",
    "a time limit is treated as a terminal state",
    "The clock is not part of the state. Is a state worth less because time ran out there?",
)
TRUNCATION_IGNORED = Misconception(
    "truncation_ignored",
    "an episode goes on after its time limit",
    "A step reports two flags, and either one ends the episode.",
)

# Many environments in step

COUNTS_AFTER_END = Misconception(
    "counts_after_end",
    "steps are counted after their episode has ended",
    "A finished environment starts again by itself. For how many steps are its flags true?",
)
LAST_STEP_LOST = Misconception(
    "last_step_lost",
    "the step that ends an episode is left out",
    "That step has a reward too. Do you count it before you mark the end?",
)
STOPS_AT_FIRST_END = Misconception(
    "stops_at_first_end",
    "all environments stop when the first episode ends",
    "What becomes of the episodes that are still going?",
)

# Double estimators

ONE_ESTIMATOR = Misconception(
    "one_estimator",
    "one estimate both chooses the next action and values it",
    "Then its noise picks the winner and inflates it too. What is the second one for?",
)
ROLES_SWAPPED = Misconception(
    "roles_swapped",
    "the two estimates have each other's roles",
    "Which of them picks the next action, and which says what that action is worth?",
)

# Chance

NEVER_DRAWS = Misconception(
    "never_draws",
    "the likeliest action is always taken",
    "The probabilities are there to be drawn from. Where does your exploration come from?",
)
SHARED_DRAW = Misconception(
    "shared_draw",
    "one random number decides every row",
    "Rows should be independent. How many random numbers do n rows need?",
)
RESEEDED = Misconception(
    "reseeded",
    "the same random numbers come again and again",
    "A generator starts over whenever it is made or seeded. Draw from one that lasts, like `rng`.",
)
FIXED_START = Misconception(
    "fixed_start",
    "every reset is given the same seed",
    "The episodes then repeat their luck. The environment is seeded already.",
)
EPSILON_INVERTED = Misconception(
    "epsilon_inverted",
    "it explores with probability 1 − ε",
    "What should happen when ε is 0?",
)
EXPLORES_OTHERS_ONLY = Misconception(
    "explores_others_only",
    "exploration leaves out the best action",
    "The uniform draw is over all the actions, so the best gets a share of ε too.",
)

# Softmax and losses

SOFTMAX_OVERFLOWS = Misconception(
    "softmax_overflows",
    "the exponentials overflow or vanish when the values are far from 0",
    "Adding one number to a whole row changes no probability. Which number is safe?",
)
ONE_SHIFT = Misconception(
    "one_shift",
    "one shift serves all rows, so a row far below the others becomes 0/0",
    "Each row needs a shift of its own.",
)
UNSAFE_SHIFT = Misconception(
    "unsafe_shift",
    "the exponentials overflow when one value is far above the rest of its row",
    "After your shift, how large can the largest exponent still be?",
)
GRADIENT_OF_SUM = Misconception(
    "gradient_of_sum",
    "the gradient is that of the sum over rows, and not of the mean",
    "How much of the mean does one row make up?",
)
GRADIENT_SIGN = Misconception(
    "gradient_sign",
    "the gradient has the wrong sign",
    "If a value is above its target, does raising it raise the loss or lower it?",
)

# Replay buffers

NEVER_FORGETS = Misconception(
    "never_forgets",
    "the buffer keeps more than its capacity",
    "What should adding to a full buffer do?",
)
KEEPS_OLDEST = Misconception(
    "keeps_oldest",
    "a full buffer holds on to old rows, and loses newer ones",
    "Follow a buffer of three through five adds. Which three should be left?",
)
SAMPLES_BLANKS = Misconception(
    "samples_blanks",
    "slots that were never filled are sampled",
    "Until the buffer is full, only a part of its storage holds anything.",
)
