"""The misconceptions that get a name, each with an edit of the reference that makes it."""

from _shared import common
from symptoms import buffer_symptom, shares_parameters

from rlgrade.mistakes import Misconception, mistake

SHARED_STORAGE = Misconception(
    "shared_storage",
    "all buffers share one store",
    "A list made in the class body, or as a default argument, is made only once.",
)
SAME_BATCH = Misconception(
    "same_batch",
    "every call returns the same batch",
    "Replay should mix old steps with new. Are you drawing, and from a generator that lasts?",
)
SAMPLES_A_SLICE = Misconception(
    "samples_a_slice",
    "a batch is a run of consecutive transitions",
    "Each row needs a draw of its own, or the rows are as alike as they were in play.",
)
FIELDS_UNALIGNED = Misconception(
    "fields_unaligned",
    "the fields of a row come from different transitions",
    "Choose the transitions once, and use that choice for all six fields.",
)
TIME_LIMIT_HIDES_TERMINAL = Misconception(
    "time_limit_hides_terminal",
    "a terminal state keeps its future when time runs out on the same step",
    "If the pole falls on the very last step, it has still fallen.",
)
REPEATS_ACTION = Misconception(
    "repeats_action",
    "the next state is valued by the action just taken",
    "The batch's actions belong to `states`. In the next state, any action is open.",
)
EVERY_ACTION_TRAINED = Misconception(
    "every_action_trained",
    "actions that were not taken get a gradient",
    "Would the loss change at all if one of their Q-values did?",
)
GRADIENT_UNCLIPPED = Misconception(
    "gradient_unclipped",
    "large errors get the gradient of the squared error",
    "Sketch the Huber loss. How steep is it beyond delta?",
)
TARGET_SHARES_ONLINE = Misconception(
    "target_shares_online",
    "the target network shares the online network's memory",
    "Assigning an array gives it a second name. What then happens when `online` learns?",
)
TARGET_UNCHANGED = Misconception(
    "target_unchanged",
    "the target network does not change",
    "Binding a local name, or returning a new network, leaves the caller's as it was.",
)
TAU_REVERSED = Misconception(
    "tau_reversed",
    "tau is the share that is kept",
    "A small tau should move the target network only a little.",
)

CHOOSE = "rng.integers(len(self.slots), size=batch_size)"
BUFFER_EDITS = {
    SHARED_STORAGE: {"list[Transition] = []": "list = globals().setdefault('store', [])"},
    SAME_BATCH: {"rng.integers": "np.random.default_rng(0).integers"},
    common.SHARED_DRAW: {CHOOSE: "np.full(batch_size, rng.integers(len(self)))"},
    SAMPLES_A_SLICE: {CHOOSE: "(rng.integers(len(self)) + np.arange(batch_size)) % len(self)"},
    FIELDS_UNALIGNED: {"np.array(column)": "rng.permutation(np.array(column))"},
    common.TIME_LIMIT_AS_TERMINAL: {
        "self.slots[index] for": "(t := self.slots[index])._replace(terminated=t[4] or t[5]) for"
    },
    common.SAMPLES_BLANKS: {
        CHOOSE: "rng.integers(self.capacity, size=batch_size)",
        "self.slots[index]": "(self.slots + [[0 * x for x in self.slots[0]]] * (index + 1))[index]",
    },
    common.NEVER_FORGETS: {"len(self.slots) < self.capacity": "True"},
    common.KEEPS_OLDEST: {"self.added % self.capacity": "-1"},
}
MISTAKES = [
    mistake("ReplayBuffer", misconception, edit, probe=buffer_symptom)
    for misconception, edit in BUFFER_EDITS.items()
]

PLAIN, DOUBLE, LOSS = "dqn_targets", "double_dqn_targets", "loss_gradient"
FLAG, TAKEN = "batch.terminated", "[np.arange(len(batch.actions)), batch.actions]"
for question in (PLAIN, DOUBLE):
    for misconception, flags in {
        common.PAST_TERMINAL: f"np.zeros_like({FLAG})",
        common.TIME_LIMIT_AS_TERMINAL: f"({FLAG} | batch.truncated)",
        TIME_LIMIT_HIDES_TERMINAL: f"({FLAG} & ~batch.truncated)",
    }.items():
        MISTAKES.append(mistake(question, misconception, {FLAG: flags}, loops={FLAG: flags}))
    MISTAKES += [
        mistake(question, common.TERMINAL_REWARD_LOST, {"rewards +": f"rewards * ~{FLAG} +"}),
        mistake(question, common.NO_DISCOUNT, {"gamma * ": ""}),
        mistake(question, common.REWARD_DISCOUNTED, {"rewards +": "rewards * gamma +"}),
    ]

SLOPES = "slopes / len(rows)"
BLEND = "(1 - tau) * target.parameters + tau * online.parameters"
MISTAKES += [
    mistake(PLAIN, common.MAX_FROM_ZERO, {"axis=1": "axis=1, initial=0"}),
    mistake(PLAIN, common.FINITE_START, {"axis=1": "axis=1, initial=-1e9"}),
    mistake(PLAIN, common.ARGMAX_FOR_MAX, {".max(": ".argmax("}),
    mistake(PLAIN, REPEATS_ACTION, {".max(axis=1)": TAKEN}),
    mistake(DOUBLE, REPEATS_ACTION, {"[np.arange(len(choices)), choices]": TAKEN}),
    mistake(DOUBLE, common.ONE_ESTIMATOR, {"online(batch": "target(batch"}),
    mistake(DOUBLE, common.ONE_ESTIMATOR, {"target(batch": "online(batch"}),
    mistake(
        DOUBLE, common.ROLES_SWAPPED, {"### BEGIN SOLUTION": "online, target = target, online"}
    ),
    mistake(LOSS, common.GRADIENT_SIGN, {SLOPES: f"-{SLOPES}"}, loops={"= g / n": "= -g / n"}),
    mistake(LOSS, common.GRADIENT_OF_SUM, {SLOPES: "slopes"}, float32={" / len(e)": ""}),
    mistake(LOSS, EVERY_ACTION_TRAINED, {"gradient[rows, actions] =": "gradient.T[:] ="}),
    mistake(LOSS, GRADIENT_UNCLIPPED, {SLOPES: "errors / len(rows)"}),
    mistake("update_target", TARGET_UNCHANGED, {"target.parameters =": "parameters ="}),
    mistake("update_target", TAU_REVERSED, {"### BEGIN SOLUTION": "tau = 1 - tau"}),
    mistake(
        "update_target",
        TARGET_SHARES_ONLINE,
        {BLEND: f"online.parameters if tau == 1 else {BLEND}"},
        probe=shares_parameters,
    ),
]
