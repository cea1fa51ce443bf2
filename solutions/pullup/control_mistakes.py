"""Mistakes in `joint_torques`, `target_angles` and `rollout_returns`."""

from functools import partial

import pullup_probes as probes

from rlgrade.mistakes import Mistake

# The tolerances leave room for float32.
torque = partial(Mistake, question="joint_torques", probe=probes.torques, within=1e-3)
policy = partial(Mistake, question="target_angles", probe=probes.targets, within=1e-4)
rollout = partial(Mistake, question="rollout_returns", probe=probes.returns, within=1e-4)

MISTAKES = [
    torque(
        "error_reversed",
        title="the torque pushes away from the target",
        hint="A joint is short of its target. Should its torque be positive or negative?",
        edit={"(targets - angles)": "(angles - targets)"},
    ),
    torque(
        "damping_reversed",
        title="the speed term adds to the motion",
        hint="A joint passes through its target at speed. Which way should the torque act?",
        edit={"- kd * speeds": "+ kd * speeds"},
        restyled={"stacked": {"+ speeds @": "- speeds @"}},
    ),
    torque(
        "no_damping",
        title="the speed term is left out",
        hint="A spring alone never settles. Which arguments does your function never use?",
        edit={" - kd * speeds": ""},
    ),
    torque(
        "gains_multiplied",
        title="`kp` multiplies the speed term too",
        hint="Each term has one gain of its own. Check your brackets.",
        edit={"angles) - kd * speeds": "angles - kd * speeds)"},
    ),
    torque(
        "unlimited",
        title="the torque is not limited",
        hint="Which argument does your function never use?",
        edit={"np.clip(wanted, -strength, strength)": "wanted"},
    ),
    torque(
        "limited_one_way",
        title="only positive torques are limited",
        hint="A muscle that straightens a joint has a limit too.",
        edit={"np.clip(wanted, -strength, strength)": "np.minimum(wanted, strength)"},
        restyled={"loops": {"if torque < -strength[j]:": "if False:"}},
    ),
    torque(
        "limited_too_early",
        title="the limit is applied before the speed term",
        hint="Can the torque that you return ever be larger than the joint's strength?",
        edit={
            "np.clip(wanted, -strength, strength)": (
                "np.clip(wanted + kd * speeds, -strength, strength) - kd * speeds"
            )
        },
    ),
    policy(
        "no_bias",
        title="the bias is left out",
        hint="With every feature at 0, can your policy aim anywhere but mid-range?",
        edit={" + table[:, :, -1]": ""},
        restyled={"stacked": {"np.ones(": "np.zeros("}},
    ),
    policy(
        "bias_after_tanh",
        title="the bias is added after the tanh",
        hint="With a large bias, is your target still within the joint's range?",
        edit={" + table[:, :, -1]": "", "np.tanh(drives)": "np.tanh(drives) + table[..., -1]"},
    ),
    policy(
        "bias_first",
        title="each joint's bias is read before its weights",
        hint="Work through the handout's example. Which of a joint's numbers is its bias?",
        edit={"table[:, :, :-1]": "table[:, :, 1:]", "table[:, :, -1]": "table[:, :, 0]"},
        restyled={"loops": {"(n + 1) + n]": "(n + 1)]", "(n + 1) + f]": "(n + 1) + f + 1]"}},
    ),
    policy(
        "transposed",
        title="the parameters are read feature by feature",
        hint="Neighbouring entries of a row belong to the same joint. Check your reshape.",
        edit={"len(low), -1)": "-1, len(low)).transpose(0, 2, 1)"},
    ),
    policy(
        "biases_last",
        title="all the biases are read from the end of the row",
        hint="Each joint's bias comes straight after that joint's own weights.",
        edit={
            "table[:, :, :-1]": ("parameters[:, : -len(low)].reshape(len(features), len(low), -1)"),
            "table[:, :, -1]": "parameters[:, -len(low) :]",
        },
    ),
    policy(
        "tanh_as_fraction",
        title="tanh is used as if it ran from 0 to 1",
        hint="What does your function return for a very negative drive?",
        edit={"(np.tanh(drives) + 1) / 2": "np.tanh(drives)"},
        restyled={"single_precision": {"expit(2 * z)": "np.tanh(z)"}},
    ),
    policy(
        "offset_lost",
        title="the range of targets starts at 0",
        hint="Your targets span the right width. Where should they start?",
        edit={"return low + (high": "return (high"},
    ),
    policy(
        "overflow",
        title="a large drive overflows",
        hint="The exponential of a number in the thousands is infinite. NumPy has its own tanh.",
        probe=probes.overflows,
        edit={"np.tanh(drives)": "(np.exp(2 * drives) - 1) / (np.exp(2 * drives) + 1)"},
    ),
    rollout(
        "no_mask",
        title="rewards from later episodes are counted",
        hint="An environment that finishes early starts again while the others play on.",
        edit={"rewards * playing": "rewards"},
        restyled={"stacked": {"np.where(mask, R, 0.0)": "np.array(R)"}},
    ),
    rollout(
        "ending_forgotten",
        title="an ending is remembered for one step only",
        hint="The flags are true on the last step of an episode, and false again after it.",
        edit={"playing &= ~": "playing = ~"},
        restyled={"single_precision": {"alive *= 1 - done": "alive = np.float32(1 - done)"}},
    ),
    rollout(
        "last_reward_lost",
        title="the last reward of each episode is left out",
        hint="Do you mark an environment as finished before or after you add its reward?",
        edit={"rewards * playing": "rewards * playing * ~(terminated | truncated)"},
        restyled={"stacked": {"t[:, None] <=": "t[:, None] <"}},
    ),
    rollout(
        "truncation_ignored",
        title="a truncated episode is treated as still running",
        hint="A step reports two kinds of ending.",
        edit={"~(terminated | truncated)": "~terminated"},
        restyled={"stacked": {"np.logical_or(stop, timeout)": "stop"}},
    ),
    rollout(
        "truncation_ends_all",
        title="one truncation ends every environment's episode",
        hint="Each environment has its own clock, and its own entry in both flags.",
        edit={"| truncated)": "| truncated.any())"},
    ),
    rollout(
        "stops_at_first_ending",
        title="the rollout stops when the first environment finishes",
        hint="The other episodes still have rewards to come.",
        edit={"playing.any()": "playing.all()"},
    ),
    rollout(
        "no_discount",
        title="the rewards are not discounted",
        hint="Which argument does your function never use?",
        edit={"weight *= gamma": "weight *= 1"},
    ),
    rollout(
        "first_reward_discounted",
        title="every reward is discounted once too often",
        hint="What weight should the very first reward have?",
        edit={"weight = 1.0": "weight = gamma"},
        restyled={"loops": {"t = 0": "t = 1"}},
    ),
    rollout(
        "discounted_backwards",
        title="early rewards are discounted most",
        hint="Shrinking the running total suits a pass from the end of an episode to its start.",
        edit={
            "totals += weight * rewards * playing": (
                "totals = np.where(playing, gamma * totals + rewards, totals)"
            )
        },
    ),
    rollout(
        "step_limit",
        title="the rollout stops after a fixed number of steps",
        hint="An episode may be of any length. Let the environments say when it is over.",
        probe=probes.has_step_limit,
        edit={"while playing.any():": "for _ in (t for t in range(500) if playing.any()):"},
        restyled={"loops": {"while waiting:": "while waiting and t < 1000:"}},
    ),
    rollout(
        "stale_observations",
        title="the policy only ever sees the first observations",
        hint="What do you do with the observations that a step returns?",
        probe=probes.repeats_first_action,
        edit={"observations, rewards, terminated": "_, rewards, terminated"},
    ),
]
