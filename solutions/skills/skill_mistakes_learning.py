"""Known mistakes in replay, in the losses and in lifelong learning."""

import skill_probes as probes

from rlgrade.mistakes import Mistake

MISTAKES = [
    Mistake(
        "never_evicts",
        question="SkillReplay",
        title="the buffer keeps more than its capacity",
        hint="What should adding to a full buffer do?",
        probe=probes.replay_survivors,
        edit={"self.capacity = capacity": "self.capacity = capacity + 100"},
        restyled={"libraries": {"maxlen=capacity": ""}},
    ),
    Mistake(
        "ignores_new",
        question="SkillReplay",
        title="a full buffer ignores new experiences",
        hint="Which experience should make room: the oldest or the newest?",
        probe=probes.replay_survivors,
        edit={
            "        if not self.columns:": (
                "        if self.added == self.capacity:\n"
                "            return\n"
                "        if not self.columns:"
            ),
        },
        restyled={"loops": {"pop(0)": "pop()"}},
    ),
    Mistake(
        "samples_empty_rows",
        question="SkillReplay",
        title="the buffer samples rows that were never filled",
        hint="How many rows hold an experience before the buffer is full?",
        probe=probes.replay_part_full,
        edit={"rng.integers(len(self),": "rng.integers(self.capacity,"},
        restyled={"single_precision": {"rng.choice(self.size,": "rng.choice(self.capacity,"}},
    ),
    Mistake(
        "last_row_never_drawn",
        question="SkillReplay",
        title="an experience that is held is never drawn",
        hint="Does the upper limit of your draw count as one of its values?",
        probe=probes.replay_part_full,
        edit={"rng.integers(len(self),": "rng.integers(max(1, len(self) - 1),"},
    ),
    Mistake(
        "next_state_lost",
        question="SkillReplay",
        title="a batch's next states are its first states",
        hint="Follow each field from `add` to the batch. Is one of them used twice?",
        probe=probes.replay_next_state,
        edit={
            "        if not self.columns:": (
                "        experience = experience._replace(next_state=experience.state)\n"
                "        if not self.columns:"
            ),
        },
        restyled={"loops": {"e.next_state": "e.state"}},
    ),
    Mistake(
        "long_skills_favoured",
        question="SkillReplay",
        title="long skills are sampled more often",
        hint="The buffer holds decisions, not steps. Each is as likely as any other.",
        probe=probes.replay_favours_long,
        edit={
            "rows = rng.integers(len(self), size=batch_size)": (
                "k = self.columns[4][: len(self)]\n"
                "        rows = rng.choice(len(self), batch_size, p=k / k.sum())"
            ),
        },
    ),
    Mistake(
        "factor_of_two",
        question="value_loss",
        title="the gradient is half of what it should be",
        hint="Differentiate a square. This loss has no half in front.",
        probe=probes.value_loss,
        edit={"2 * misses": "misses"},
        restyled={"loops": {"2 * d / n": "d / n"}},
    ),
    Mistake(
        "gradient_of_the_sum",
        question="value_loss",
        title="the gradient is that of the sum over rows, not of the mean",
        hint="If the batch were doubled, what should happen to each entry?",
        probe=probes.value_loss,
        edit={"misses / len(values)": "misses"},
        restyled={"loops": {"2 * d / n": "2 * d"}},
    ),
    Mistake(
        "whole_columns",
        question="value_loss",
        title="a row's gradient is written into every row",
        hint="Each row has one entry to fill. What does a colon select beside an index array?",
        probe=probes.value_loss,
        edit={"slopes[taken]": "slopes[:, actions]"},
    ),
    Mistake(
        "gradient_sign",
        question="value_loss",
        title="the gradient points downhill",
        hint="If a value is too high, does raising it raise the loss or lower it?",
        probe=probes.value_loss,
        edit={"values[taken] - targets": "targets - values[taken]"},
        restyled={
            "single_precision": {"(values - targets[:, None])": "(targets[:, None] - values)"}
        },
    ),
    Mistake(
        "temperature_multiplies",
        question="distillation_loss",
        title="the teacher's values are multiplied by the temperature",
        hint="A low temperature should make the teacher's best action stand out. Does yours?",
        probe=probes.distillation_value,
        edit={"teacher_values / temperature": "teacher_values * temperature"},
        restyled={"loops": {"(q - top) / temperature": "(q - top) * temperature"}},
    ),
    Mistake(
        "temperature_on_the_student",
        question="distillation_loss",
        title="the temperature is applied to the head and not to the teacher",
        hint="Whose values are close together, and need sharpening?",
        probe=probes.distillation_value,
        edit={
            "teacher_values / temperature": "teacher_values",
            "outputs[own] - wanted": "outputs[own] / temperature - wanted",
        },
        restyled={
            "loops": {
                "(q - top) / temperature": "q - top",
                "[heads[i]][a] -": "[heads[i]][a] / temperature -",
            }
        },
    ),
    Mistake(
        "no_temperature",
        question="distillation_loss",
        title="the temperature is not used",
        hint="Which argument does your function never use?",
        probe=probes.distillation_value,
        edit={"teacher_values / temperature": "teacher_values"},
        restyled={"libraries": {"teacher_values / temperature": "teacher_values"}},
    ),
    Mistake(
        "softmax_on_the_head",
        question="distillation_loss",
        title="the head's outputs go through a softmax too",
        hint="Only the teacher's side is turned into probabilities.",
        probe=probes.distillation_value,
        edit={
            "outputs[own] - wanted": (
                "np.exp(outputs[own]) / np.exp(outputs[own]).sum(1, keepdims=True) - wanted"
            ),
        },
        restyled={
            "single_precision": {
                "outputs.astype(f32) - p": "np.exp(outputs) / np.exp(outputs).sum(2)[..., None] - p"
            }
        },
    ),
    Mistake(
        "mean_over_actions",
        question="distillation_loss",
        title="the squared error is averaged over actions",
        hint="It is averaged over one axis and summed over the other.",
        probe=probes.distillation_value,
        edit={
            "np.sum(errors**2) / len(outputs)": "np.mean(errors**2)",
            "errors / len(outputs)": "errors / errors.size",
        },
        restyled={"loops": {"return loss / n, grad": "return loss / n / len(e), grad / len(e)"}},
    ),
    Mistake(
        "every_head",
        question="distillation_loss",
        title="a row's gradient goes into every head",
        hint="A state from one skill's room says nothing about what the other skills should do.",
        probe=probes.distillation_reach,
        edit={"slopes[own] = 2 * errors /": "slopes[:] = 2 * errors[:, None] /"},
        restyled={"single_precision": {"d = mask * (": "d = ("}},
    ),
    Mistake(
        "softmax_overflows",
        question="distillation_loss",
        title="the softmax overflows",
        hint="Adding a number to a whole row leaves its softmax as it was. Which is safe to add?",
        probe=probes.distillation_overflows,
        edit={"scaled - scaled.max(axis=1, keepdims=True)": "scaled"},
        restyled={
            "single_precision": {
                "np.exp(z - np.logaddexp.reduce(z, axis=1)[:, None])": (
                    "np.exp(z) / np.exp(z).sum(1)[:, None]"
                ),
            }
        },
    ),
    Mistake(
        "one_shift",
        question="distillation_loss",
        title="one shift serves all rows, so a row far below the others becomes 0/0",
        hint="Each row needs a shift of its own.",
        probe=probes.distillation_shares_shift,
        edit={"scaled.max(axis=1, keepdims=True)": "scaled.max()"},
    ),
    Mistake(
        "goal_not_terminal",
        question="own_experience",
        title="the skill's task goes on after its goal",
        hint="The episode continues into the next room. Does the skill's own task?",
        probe=probes.own_task,
        edit={"reached or step.terminated": "step.terminated"},
        restyled={"loops": {"s2, 1, True, cut": "s2, 1, done, cut"}},
    ),
    Mistake(
        "episode_end_ignored",
        question="own_experience",
        title="the skill's task goes on after the episode is terminated",
        hint="A skill's task can end without success. When?",
        probe=probes.own_task,
        edit={"reached or step.terminated": "reached"},
        restyled={"loops": {"s2, 1, done, cut": "s2, 1, False, cut"}},
    ),
    Mistake(
        "episode_end_rewarded",
        question="own_experience",
        title="the skill is rewarded whenever its task ends",
        hint="Its task can end in two ways. Which of them is a success?",
        probe=probes.own_task,
        edit={"goal_reward if reached": "goal_reward if reached or step.terminated"},
    ),
    Mistake(
        "any_event_rewarded",
        question="own_experience",
        title="the skill is rewarded for any event",
        hint="Should a skill that breaks doors be paid for picking up a block?",
        probe=probes.own_task,
        edit={"step.event == goal": 'step.event != ""'},
        restyled={"loops": {"if event == goal": "if event"}},
    ),
    Mistake(
        "activation_lost",
        question="add_outputs",
        title="the new network has the default activation",
        hint="Equal weights are not enough for equal outputs. What else defines a network?",
        probe=probes.grown_activation,
        edit={", network.activation)": ")"},
        restyled={"loops": {", activation=network.activation": ""}},
    ),
    Mistake(
        "biases_lost",
        question="add_outputs",
        title="the old biases are not carried over",
        hint="A layer has two kinds of parameter.",
        probe=probes.grown_biases,
        edit={
            "grown.weights + grown.biases, network.weights + network.biases": (
                "grown.weights, network.weights"
            ),
        },
        restyled={
            "loops": {
                "        new.biases[layer][:] = network.biases[layer]\n": "",
                "    new.biases[-1][:-count] = network.biases[-1]\n": "",
            }
        },
    ),
    Mistake(
        "hidden_biases_lost",
        question="add_outputs",
        title="the hidden layers' biases are not carried over",
        hint="Every layer has two kinds of parameter.",
        probe=probes.grown_biases,
        edit={
            "return grown": "for bias in grown.biases[:-1]:\n        bias[:] = 0\n    return grown"
        },
    ),
    Mistake(
        "random_new_weights",
        question="add_outputs",
        title="the new outputs keep their random weights",
        hint="A new network does not start at zero. Should a new output depend on the input yet?",
        probe=probes.grown_has_new_weights,
        edit={"    grown.parameters[:] = 0\n": ""},
        restyled={"loops": {"    new.weights[-1][:, -count:] = 0\n": ""}},
    ),
]
