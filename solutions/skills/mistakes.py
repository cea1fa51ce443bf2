"""Misconceptions about skills, each as an edit of the reference."""

from functools import partial

import symptoms
from _shared import common

from rlgrade.mistakes import Misconception, mistake

ANY_EVENT = Misconception(
    "any_event", "any event counts as the skill's goal", "Which event is this skill for?"
)
SKILL_ENDS_EPISODE = Misconception(
    "skill_ends_episode",
    "the end of a skill is reported as the end of the episode",
    "After a skill, the controller usually has more to do. Whose flags should you return?",
)
ONE_STEP_DISCOUNT = Misconception(
    "one_step_discount",
    "the future is discounted by one step, however long the choice lasted",
    "How far away is the next state when a skill took five steps?",
)
SKILLS_UNEXPLORED = Misconception(
    "skills_unexplored",
    "exploration never tries a skill",
    "How many choices are there? The environment knows only some of them.",
)
EVERY_HEAD = Misconception(
    "every_head",
    "a row's gradient goes into every head",
    "What does a state from one skill's room say about the other skills?",
)
GOAL_NOT_TERMINAL = Misconception(
    "goal_not_terminal",
    "the skill's task goes on after its goal",
    "The episode continues into the next room. Does the skill's own task?",
)
NEW_OUTPUTS_VARY = Misconception(
    "new_outputs_vary", "the new outputs depend on the input", "Which weights do they start with?"
)

run_skill = partial(mistake, "run_skill")
targets = partial(mistake, "skill_targets")
replay = partial(mistake, "SkillReplay", probe=symptoms.rows_sampled)
controller = partial(mistake, "run_controller", probe=symptoms.choices_made)
distil = partial(mistake, "distillation_loss", within=1e-3)

MISTAKES = [
    run_skill(common.NO_DISCOUNT, {"gamma**duration * ": ""}, loops={"gamma * ret": "ret"}),
    run_skill(common.REWARD_DISCOUNTED, {"gamma**duration": "gamma ** (duration + 1)"}),
    run_skill(common.TRUNCATION_IGNORED, {"or terminated or truncated": "or terminated"}),
    run_skill(ANY_EVENT, {"== skill.goal": '!= ""'}),
    run_skill(SKILL_ENDS_EPISODE, {"duration, terminated": "duration, terminated or skill_over"}),
    targets(ONE_STEP_DISCOUNT, {"**batch.durations": ""}, loops={"int(batch.durations[i])": "1"}),
    targets(common.ONE_ESTIMATOR, {"online(": "target("}),
    targets(common.ROLES_SWAPPED, {"t = online(": "t = target(", "e = target(": "e = online("}),
    targets(common.PAST_TERMINAL, {"np.where(batch.terminated, 0.0, future)": "future"}),
    targets(common.TIME_LIMIT_AS_TERMINAL, {"terminated,": "terminated | batch.truncated,"}),
    replay(common.NEVER_FORGETS, {"= capacity": "= 99"}, libraries={"maxlen=capacity": ""}),
    replay(common.SAMPLES_BLANKS, {"integers(len(self)": "integers(self.capacity"}),
    mistake("value_loss", common.GRADIENT_OF_SUM, {"misses / len(values)": "misses"}),
    mistake("value_loss", common.GRADIENT_SIGN, {"2 * misses": "-2 * misses"}),
    controller(SKILLS_UNEXPLORED, {" + len(skills)": ""}, loops={" + len(skills)": ""}),
    controller(common.EPSILON_INVERTED, {"< epsilon": "> epsilon"}),
    distil(EVERY_HEAD, {"[own] = 2 * errors": "[:] = 2 * errors[:, None]"}),
    distil(common.SOFTMAX_OVERFLOWS, {"scaled.max(": "0 * scaled.max("}, probe=symptoms.overflow),
    distil(common.ONE_SHIFT, {"max(axis=1, keepdims=True)": "max()"}, probe=symptoms.overflow),
    distil(
        common.UNSAFE_SHIFT,
        {".max(": ".mean("},
        probe=symptoms.overflow,
        loops={"max(teacher": "min(teacher"},
    ),
    mistake("own_experience", GOAL_NOT_TERMINAL, {"reached or ": ""}),
    mistake("own_experience", ANY_EVENT, {"== goal": '!= ""'}),
    mistake(
        "add_outputs",
        NEW_OUTPUTS_VARY,
        {"[:] = 0": "[:] = 1"},
        probe=symptoms.new_outputs_vary,
        within=1e-4,
    ),
]
