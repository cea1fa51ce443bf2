"""Skills: a controller that chooses among primitive actions and whole behaviours."""

from collections.abc import Sequence

import numpy as np
from options import Experience, ExperienceBatch, Outcome, Skill, Step

from rlgrade_tools.arrays import FloatArray, IntArray
from rlgrade_tools.dqn_loop import Env
from rlgrade_tools.network import Network


def run_skill(env: Env, state: FloatArray, skill: Skill, gamma: float) -> Outcome:
    """Follow `skill` from `state`, which is where `env` stands, until it ends.

    Each step asks `skill.policy` about the latest state and passes the answer to `env.step`.
    Stop after the first step at which `info["event"]` is the skill's goal, or the episode is
    terminated or truncated, or the skill has taken `skill.max_steps` steps. Other events do not
    stop it. Do not reset `env`.

    The outcome holds r0 + gamma r1 + gamma^2 r2 + ..., the state after the last step, the number
    of steps, and the two flags just as the last `env.step` gave them: a skill that ends does not
    end the episode.
    """
    # TODO: about 8 lines.
    raise NotImplementedError("run_skill")


def skill_targets(
    batch: ExperienceBatch, online: Network, target: Network, gamma: float
) -> FloatArray:
    """Return the double DQN target of each row, shape (rows,).

    A row's reward is already a discounted sum, and its next state is `duration` steps away.
    There `online` picks the choice and `target` values it; values may be all negative. A
    terminated row has no future, whether or not it is also truncated; a row that is only
    truncated has one. There may be a single row. Change none of the arguments.
    """
    # TODO: about 3 lines.
    raise NotImplementedError("skill_targets")


class SkillReplay:
    """The latest `capacity` experiences. States are vectors, all of one length."""

    def __init__(self, capacity: int) -> None:
        """Start empty, sharing nothing with any other buffer. `capacity` is 1 or more."""
        # TODO: about 3 lines.
        raise NotImplementedError("SkillReplay.__init__")

    def __len__(self) -> int:
        """Return the number of experiences held."""
        # TODO: about 1 line.
        raise NotImplementedError("SkillReplay.__len__")

    def add(self, experience: Experience) -> None:
        """Keep `experience` as it is. When full, drop the oldest. Nobody changes it later."""
        # TODO: about 7 lines.
        raise NotImplementedError("SkillReplay.add")

    def sample(self, batch_size: int, rng: np.random.Generator) -> ExperienceBatch:
        """Return `batch_size` experiences, drawn uniformly, with replacement, afresh each time.

        A long skill is no likelier than a short one. The buffer holds at least one experience,
        but may hold fewer than `batch_size`; sampling removes none. Each field of the batch is
        an array: integers for actions and durations, and booleans for the flags. Draw from `rng`,
        or from any other generator.
        """
        # TODO: about 2 lines.
        raise NotImplementedError("SkillReplay.sample")


def value_loss(
    values: FloatArray, actions: IntArray, targets: FloatArray
) -> tuple[float, FloatArray]:
    """Return the mean over rows of (values[row, action] - target)^2, and its gradient.

    `values` has shape (rows, choices), and so has the gradient, which is taken in `values`.
    `actions` and `targets` have shape (rows,). Change none of the arguments.
    """
    # TODO: about 5 lines.
    raise NotImplementedError("value_loss")


def run_controller(
    env: Env,
    network: Network,
    skills: Sequence[Skill],
    epsilon: float,
    gamma: float,
    rng: np.random.Generator,
) -> list[Experience]:
    """Reset `env` once, play one episode, and return an experience for each choice, in order.

    Give `reset` no fixed seed, or every episode would be the same room.

    With n = `env.action_space.n`, choices 0 to n - 1 are the primitive actions, which last one
    step, and choice n + i runs `skills[i]` as `run_skill` does. There may be no skills.
    `network(state)` gives a value for each choice. With probability `epsilon` draw the choice
    uniformly from all of them; otherwise take one of highest value. Draw afresh for each choice
    of each episode, from `rng` or from any other generator, and never interrupt a skill. An
    experience's `action` is the choice, and its `state` is where that was made. Nothing learns
    here: change neither `network` nor `skills`.
    """
    # TODO: about 17 lines.
    raise NotImplementedError("run_controller")


def distillation_loss(
    outputs: FloatArray, heads: IntArray, teacher_values: FloatArray, temperature: float
) -> tuple[float, FloatArray]:
    """Return the distillation loss of a batch, and its gradient in `outputs`.

    `outputs` has shape (rows, heads, actions): every head's raw outputs for each row's state.
    Row i came from the teacher of head `heads[i]`, whose Q-values there are `teacher_values[i]`,
    shape (actions,). Its error is that one head's outputs, as they are, minus
    softmax(teacher_values[i] / temperature). The loss is the squared error summed over actions
    and averaged over rows. The gradient has the shape of `outputs`.

    Q-values over the temperature may be in the thousands, of either sign, and far apart within a
    row or between rows. Change none of the arguments.
    """
    # TODO: about 8 lines.
    raise NotImplementedError("distillation_loss")


def own_experience(step: Step, goal: str, goal_reward: float, step_reward: float) -> Experience:
    """Return `step` as an experience of one step in the task of the skill that aims at `goal`.

    The skill earns `goal_reward` if the step's event is `goal`, and `step_reward` if not. Its
    task is terminated when it reaches its goal or when the episode is terminated. The states,
    the action and `truncated` are the step's own.
    """
    # TODO: about 4 lines.
    raise NotImplementedError("own_experience")


def add_outputs(network: Network, count: int, value: float) -> Network:
    """Return a network like `network`, with `count` more outputs after the old ones.

    The old outputs are what they were, for every input. The new ones have weights of 0 and a
    bias of `value`. The hidden layers, of which there may be none, keep their parameters and
    their activation. `count` is 1 or more. Leave `network` unchanged, and share no memory with it.
    """
    # TODO: about 9 lines.
    raise NotImplementedError("add_outputs")
