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
        ### BEGIN SOLUTION
        self.capacity = capacity
        self.slots: list[Transition] = []
        self.added = 0
        ### END SOLUTION

    def __len__(self) -> int:
        """Return the number of transitions held now."""
        ### BEGIN SOLUTION
        return len(self.slots)
        ### END SOLUTION

    def add(self, transition: Transition) -> None:
        """Store a transition. If the buffer is full, forget the oldest to make room."""
        ### BEGIN SOLUTION
        if len(self.slots) < self.capacity:
            self.slots.append(transition)
        else:
            self.slots[self.added % self.capacity] = transition
        self.added += 1
        ### END SOLUTION

    def sample(self, batch_size: int, rng: np.random.Generator) -> Batch:
        """Return `batch_size` of the transitions held, drawn at random.

        Each row is a fresh draw, in which every transition is equally likely. Within a batch,
        draw with or without replacement: `batch_size` is from 1 to `len(self)`. Draw from `rng`,
        or from any other generator. Sampling removes nothing from the buffer.

        Each field of the `Batch` is a NumPy array, and row i of all six is one whole transition.
        States have shape (batch_size, features) and the rest (batch_size,). Actions stay
        integers and the two flags stay booleans, since other code indexes with them.
        """
        ### BEGIN SOLUTION
        chosen = rng.integers(len(self.slots), size=batch_size)
        rows = [self.slots[index] for index in chosen.tolist()]
        return Batch(*(np.array(column) for column in zip(*rows, strict=True)))
        ### END SOLUTION


def exploration_rate(step: int, start: float, end: float, hold: int, decay: int) -> float:
    """Return ε, the chance of a random action, after `step` steps (0, 1, 2, ...).

    It is `start` up to and including step `hold`. From there it falls in a straight line, to
    reach `end` at step `hold + decay`, and then stays at `end`.
    You may rely on 1 >= start >= end >= 0, hold >= 0 and decay >= 1.
    """
    ### BEGIN SOLUTION
    progress = min(max((step - hold) / decay, 0.0), 1.0)
    return start + progress * (end - start)
    ### END SOLUTION


def dqn_targets(batch: Batch, target: Network, gamma: float) -> FloatArray:
    """Return each transition's Q-learning target, shape (rows,).

    That is its reward, plus the discounted value that `target` gives to the best action of the
    next state. `target(states)` has shape (rows, actions), and may be all negative, down to -1e12.

    A terminated transition has no future, whether or not it is also truncated. One that is
    only truncated still has a future. Change neither the batch nor the network.
    """
    ### BEGIN SOLUTION
    future = target(batch.next_states).max(axis=1)
    return batch.rewards + gamma * np.where(batch.terminated, 0.0, future)
    ### END SOLUTION


def double_dqn_targets(batch: Batch, online: Network, target: Network, gamma: float) -> FloatArray:
    """Return each transition's Double DQN target, shape (rows,).

    As in `dqn_targets`, except that `online` chooses the next state's best action, and `target`
    says what that action is worth. Of tied actions, choose any one. Change no argument.
    """
    ### BEGIN SOLUTION
    choices = online(batch.next_states).argmax(axis=1)
    future = target(batch.next_states)[np.arange(len(choices)), choices]
    return batch.rewards + gamma * np.where(batch.terminated, 0.0, future)
    ### END SOLUTION


def loss_gradient(
    q_values: FloatArray, actions: IntArray, targets: FloatArray, delta: float = 1.0
) -> tuple[float, FloatArray]:
    """Return the batch's mean Huber loss, and the gradient of that mean in `q_values`.

    `q_values` has shape (rows, actions), and so has the gradient. `actions` and `targets` have
    shape (rows,). A row's error e is the Q-value of the action it took, minus its target, which
    counts as a constant. Its loss is e² / 2 where |e| <= delta, and delta (|e| - delta / 2)
    elsewhere. `delta` is any positive number. Change no argument.
    """
    ### BEGIN SOLUTION
    rows = np.arange(len(actions))
    errors = q_values[rows, actions] - targets
    slopes = np.clip(errors, -delta, delta)
    losses = slopes * (errors - slopes / 2)
    gradient = np.zeros(q_values.shape)
    gradient[rows, actions] = slopes / len(rows)
    return float(losses.mean()), gradient
    ### END SOLUTION


def update_target(target: Network, online: Network, tau: float) -> None:
    """Move every weight and bias of `target` a fraction `tau` of the way to that of `online`.

    0 < tau <= 1, and 1 makes an exact copy. The networks have the same layers, and each keeps
    all its numbers in the vector `parameters`. Change `target` itself, leave `online` as it
    is, and let them share no memory: training `online` afterwards must not move `target`.
    """
    ### BEGIN SOLUTION
    target.parameters = (1 - tau) * target.parameters + tau * online.parameters
    ### END SOLUTION
