"""A multilayer network and the Adam optimiser, in NumPy alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlgrade_tools.arrays import BoolArray, FloatArray


@dataclass(frozen=True)
class Activation:
    """A hidden layer's function, and its derivative in terms of the function's own output."""

    apply: Callable[[FloatArray], FloatArray]
    slope: Callable[[FloatArray], FloatArray | BoolArray]
    gain: float  # the variance of a first weight, times the layer's number of inputs


ACTIVATIONS = {
    "relu": Activation(lambda x: np.maximum(x, 0.0), lambda y: y > 0.0, gain=2.0),
    "tanh": Activation(np.tanh, lambda y: 1.0 - y * y, gain=1.0),
    "elu": Activation(
        lambda x: np.maximum(x, np.expm1(np.minimum(x, 0.0))),
        lambda y: np.minimum(y, 0.0) + 1.0,
        gain=1.5,
    ),
}


def parameter_count(sizes: Sequence[int]) -> int:
    """Return the number of weights and biases of a network with these layer sizes."""
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


class Network:
    """Dense layers, with an activation after each but the last.

    `sizes` runs from inputs to outputs: `[4, 64, 2]` has one hidden layer and `[4, 2]` has none.
    First weights are drawn from `rng`, the last layer's times `output_scale`; biases start at 0.

    Every weight and bias lives in one vector, `parameters`. A gradient is a vector like it.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        rng: np.random.Generator,
        activation: str = "relu",
        output_scale: float = 1.0,
    ) -> None:
        self._set_layers(sizes, activation)
        self.parameters = np.zeros(parameter_count(self.sizes))
        scales = [np.sqrt(ACTIVATIONS[activation].gain)] * (len(sizes) - 2) + [output_scale]
        for weight, scale in zip(self.weights, scales, strict=True):
            weight[:] = rng.standard_normal(weight.shape) * (scale / np.sqrt(len(weight)))

    @classmethod
    def from_parameters(
        cls, sizes: Sequence[int], parameters: ArrayLike, activation: str = "relu"
    ) -> Network:
        """Return a network that holds a copy of `parameters`."""
        network = cls.__new__(cls)
        network._set_layers(sizes, activation)
        network.parameters = np.array(parameters, dtype=float)
        return network

    def _set_layers(self, sizes: Sequence[int], activation: str) -> None:
        if len(sizes) < 2 or not all(isinstance(n, int | np.integer) and n > 0 for n in sizes):
            raise ValueError(f"sizes must be two or more positive whole numbers, not {sizes}")
        if activation not in ACTIVATIONS:
            raise ValueError(f"activation is one of {', '.join(ACTIVATIONS)}, not {activation!r}")
        self.sizes = tuple(int(size) for size in sizes)
        self.activation = activation

    @property
    def parameters(self) -> FloatArray:
        """All weights and biases. Assigning an array shares it, as any assignment does."""
        return self._parameters

    @parameters.setter
    def parameters(self, vector: FloatArray) -> None:
        vector = np.ascontiguousarray(vector, dtype=float)
        self._weights, self._biases = self.split(vector)
        self._parameters = vector

    @property
    def weights(self) -> tuple[FloatArray, ...]:
        """Each layer's (inputs, outputs) matrix, as a view of `parameters`."""
        return self._weights

    @property
    def biases(self) -> tuple[FloatArray, ...]:
        """Each layer's (outputs,) vector, as a view of `parameters`."""
        return self._biases

    def split(self, vector: FloatArray) -> tuple[tuple[FloatArray, ...], tuple[FloatArray, ...]]:
        """Return the weights and the biases in a gradient or parameter vector, as views."""
        count = parameter_count(self.sizes)
        if vector.shape != (count,):
            raise ValueError(
                f"layers {self.sizes} need a vector of shape ({count},), not {vector.shape}"
            )
        weights, biases, start = [], [], 0
        for inputs, outputs in pairwise(self.sizes):
            middle = start + inputs * outputs
            weights.append(vector[start:middle].reshape(inputs, outputs))
            start = middle + outputs
            biases.append(vector[middle:start])
        return tuple(weights), tuple(biases)

    def forward(self, inputs: ArrayLike) -> FloatArray:
        """Return the outputs for one input, (inputs,), or for many, (..., inputs)."""
        return self.trace(inputs)[-1]

    __call__ = forward

    def backward(self, inputs: ArrayLike, output_gradient: ArrayLike) -> FloatArray:
        """Return a loss's gradient in `parameters`, given its gradient in `forward(inputs)`.

        The rows of a batch are summed, not averaged. The network does not change.
        """
        return self.backward_from(self.trace(inputs), output_gradient)

    def trace(self, inputs: ArrayLike) -> list[FloatArray]:
        """Return the inputs, then each layer's outputs. The last item is `forward(inputs)`."""
        values = np.asarray(inputs, dtype=float)
        if values.shape[-1:] != self.sizes[:1]:
            raise ValueError(
                f"the network takes inputs of shape (..., {self.sizes[0]}), not {values.shape}"
            )
        activate = ACTIVATIONS[self.activation].apply
        trace = [values]
        for weight, bias in zip(self._weights, self._biases, strict=True):
            values = values.dot(weight)
            values += bias
            if len(trace) < len(self._weights):
                values = activate(values)
            trace.append(values)
        return trace

    def backward_from(self, trace: Sequence[FloatArray], output_gradient: ArrayLike) -> FloatArray:
        """Do as `backward` does, reusing a `trace` in place of a second forward pass."""
        delta = np.asarray(output_gradient, dtype=float)
        if delta.shape != trace[-1].shape:
            raise ValueError(
                f"the output gradient has shape {delta.shape}, the outputs {trace[-1].shape}"
            )
        delta = delta.reshape(-1, self.sizes[-1])
        slope = ACTIVATIONS[self.activation].slope
        gradient = np.empty_like(self._parameters)
        weights, biases = self.split(gradient)
        for layer in reversed(range(len(weights))):
            below = trace[layer].reshape(-1, self.sizes[layer])
            np.dot(below.T, delta, out=weights[layer])
            delta.sum(axis=0, out=biases[layer])
            if layer > 0:
                delta = delta.dot(self._weights[layer].T)
                delta *= slope(below)
        return gradient

    def copy(self) -> Network:
        """Return an equal network that shares no memory with this one."""
        return self.from_parameters(self.sizes, self._parameters, self.activation)

    def __reduce__(self) -> tuple[Any, ...]:
        # By default, `deepcopy` and `pickle` would cut the views loose from `parameters`.
        return self.from_parameters, (self.sizes, self._parameters, self.activation)

    def __repr__(self) -> str:
        return f"Network({list(self.sizes)}, activation={self.activation!r})"


class Adam:
    """Gradient descent on a network, by Adam (Kingma and Ba, 2015).

    `learning_rate` may be changed between steps. `steps`, `mean` and `square` are the state.
    """

    def __init__(
        self,
        network: Network,
        learning_rate: float = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
    ) -> None:
        if not 0 <= learning_rate < np.inf:
            raise ValueError(f"the learning rate must be finite and 0 or more, not {learning_rate}")
        if not (0 <= beta1 < 1 and 0 <= beta2 < 1 and 0 < epsilon < np.inf):
            raise ValueError("Adam needs betas from 0 to below 1, and a positive epsilon")
        self.network = network
        self.learning_rate = learning_rate
        self.beta1, self.beta2, self.epsilon = beta1, beta2, epsilon
        self.steps = 0
        self.mean = np.zeros_like(network.parameters)
        self.square = np.zeros_like(network.parameters)

    def step(self, gradient: ArrayLike) -> None:
        """Move the network's parameters, in place, so as to lower the loss."""
        gradient = np.asarray(gradient, dtype=float)
        if gradient.shape != self.mean.shape:
            raise ValueError(
                f"the gradient has shape {gradient.shape}, the parameters {self.mean.shape}"
            )
        if not np.isfinite(gradient).all():
            raise ValueError("the gradient holds NaN or infinity")
        self.steps += 1
        self.mean *= self.beta1
        self.mean += (1 - self.beta1) * gradient
        self.square *= self.beta2
        self.square += (1 - self.beta2) * gradient**2
        if self.steps % 1000 == 0:
            # A dead unit's mean decays into subnormal numbers, on which processors are slow.
            self.mean[np.abs(self.mean) < 1e-200] = 0.0
        spread = np.sqrt(self.square * (1 / (1 - self.beta2**self.steps)))
        spread += self.epsilon
        rate = self.learning_rate / (1 - self.beta1**self.steps)
        parameters = self.network.parameters
        parameters -= rate * self.mean / spread
