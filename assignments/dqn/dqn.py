"""Deep Q-learning: the pieces that `rlgrade_tools.dqn_loop` calls."""

import numpy as np

from rlgrade_tools.arrays import FloatArray, IntArray
from rlgrade_tools.dqn_loop import Batch, Transition
from rlgrade_tools.network import Network


class ReplayBuffer:
    """Remembers the latest `capacity` transitions, and hands out random batches of them.

    Store them as you like, but let each buffer have storage of its own. A state is a float
    vector of any length, the same throughout one buffer. Nobody changes a state after adding it.
    """

    def __init__(self, capacity: int) -> None:
        """Start empty. `capacity` is at least 1."""
        # TODO: about 3 lines.
        raise NotImplementedError("ReplayBuffer.__init__")

    def __len__(self) -> int:
        """Return the number of transitions held now."""
        # TODO: about 1 line.
        raise NotImplementedError("ReplayBuffer.__len__")

    def add(self, transition: Transition) -> None:
        """Store a transition. If the buffer is full, forget the oldest to make room."""
        # TODO: about 5 lines.
        raise NotImplementedError("ReplayBuffer.add")

    def sample(self, batch_size: int, rng: np.random.Generator) -> Batch:
        """Return `batch_size` of the transitions held, drawn at random.

        Each row is a fresh draw, in which every transition is equally likely. Within a batch,
        draw with or without replacement: `batch_size` is from 1 to `len(self)`. Draw from `rng`,
        or from any other generator. Sampling removes nothing from the buffer.

        Each field of the `Batch` is a NumPy array, and row i of all six is one whole transition.
        States have shape (batch_size, features) and the rest (batch_size,). Actions stay
        integers and the two flags stay booleans, since other code indexes with them.
        """
        # TODO: about 3 lines.
        raise NotImplementedError("ReplayBuffer.sample")


def exploration_rate(step: int, start: float, end: float, hold: int, decay: int) -> float:
    """Return ε, the chance of a random action, after `step` steps (0, 1, 2, ...).

    It is `start` up to and including step `hold`. From there it falls in a straight line, to
    reach `end` at step `hold + decay`, and then stays at `end`.
    You may rely on 1 >= start >= end >= 0, hold >= 0 and decay >= 1.
    """
    # TODO: about 2 lines.
    raise NotImplementedError("exploration_rate")


def dqn_targets(batch: Batch, target: Network, gamma: float) -> FloatArray:
    """Return each transition's Q-learning target, shape (rows,).

    That is its reward, plus the discounted value that `target` gives to the best action of the
    next state. `target(states)` has shape (rows, actions), and may be all negative, down to -1e12.

    A terminated transition has no future, whether or not it is also truncated. One that is
    only truncated still has a future. Change neither the batch nor the network.
    """
    # TODO: about 2 lines.
    raise NotImplementedError("dqn_targets")


def double_dqn_targets(batch: Batch, online: Network, target: Network, gamma: float) -> FloatArray:
    """Return each transition's Double DQN target, shape (rows,).

    As in `dqn_targets`, except that `online` chooses the next state's best action, and `target`
    says what that action is worth. Of tied actions, choose any one. Change no argument.
    """
    # TODO: about 3 lines.
    raise NotImplementedError("double_dqn_targets")


def loss_gradient(
    q_values: FloatArray, actions: IntArray, targets: FloatArray, delta: float = 1.0
) -> tuple[float, FloatArray]:
    """Return the batch's mean Huber loss, and the gradient of that mean in `q_values`.

    `q_values` has shape (rows, actions), and so has the gradient. `actions` and `targets` have
    shape (rows,). A row's error e is the Q-value of the action it took, minus its target, which
    counts as a constant. Its loss is e² / 2 where |e| <= delta, and delta (|e| - delta / 2)
    elsewhere. `delta` is any positive number. Change no argument.
    """
    # TODO: about 7 lines.
    raise NotImplementedError("loss_gradient")


def update_target(target: Network, online: Network, tau: float) -> None:
    """Move every weight and bias of `target` a fraction `tau` of the way to that of `online`.

    0 < tau <= 1, and 1 makes an exact copy. The networks have the same layers, and each keeps
    all its numbers in the vector `parameters`. Change `target` itself, leave `online` as it
    is, and let them share no memory: training `online` afterwards must not move `target`.
    """
    # TODO: about 1 line.
    raise NotImplementedError("update_target")
