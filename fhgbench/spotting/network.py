"""A small temporal convolutional network and its optimiser. Arrays are (time, batch, channels), in float32."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

KERNEL_SIZE = 3


@dataclass(frozen=True, eq=False)
class Network:
    """A linear layer, a residual block per dilation, and a linear layer, with all weights in one vector.

    There is no padding, so the output is shorter than the input by `receptive_radius` at each end, and does not
    depend on the position in a recording.
    """

    n_inputs: int
    width: int
    dilations: Sequence[int]
    n_outputs: int
    weights: np.ndarray

    @classmethod
    def initialise_randomly(
        cls, n_inputs: int, width: int, dilations: Sequence[int], n_outputs: int, rng: np.random.Generator
    ) -> Self:
        """Create a network with normally distributed weights and zero biases."""
        layers = []
        for rows, columns in _get_layer_shapes(n_inputs, width, len(dilations), n_outputs):
            layers += [rng.normal(0, 0.7 / np.sqrt(rows), rows * columns), np.zeros(columns)]
        return cls(n_inputs, width, dilations, n_outputs, np.concatenate(layers).astype(np.float32))

    @property
    def receptive_radius(self) -> int:
        """The steps on each side that an output depends on."""
        return sum(self.dilations)

    @property
    def n_weights(self) -> int:
        """The length of the weight vector."""
        return sum((rows + 1) * columns for rows, columns in self._layer_shapes)

    @property
    def _layer_shapes(self) -> list[tuple[int, int]]:
        return _get_layer_shapes(self.n_inputs, self.width, len(self.dilations), self.n_outputs)

    def _split_layers(self, vector: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each layer's matrix and bias as views of a vector."""
        for rows, columns in self._layer_shapes:
            layer, vector = vector[: (rows + 1) * columns].reshape(-1, columns), vector[(rows + 1) * columns :]
            yield layer[:-1], layer[-1]

    def remap_outputs(self, source_columns: np.ndarray, bias: float) -> Self:
        """Return a copy whose outputs are the `source_columns` of this network, or the constant `bias` for -1."""
        *_, (matrix, biases) = self._split_layers(self.weights)
        output_layer = np.c_[np.vstack([matrix, biases]), np.r_[np.zeros(self.width), bias]][:, source_columns]
        weights = np.r_[self.weights[: -matrix.size - biases.size], output_layer.ravel()].astype(np.float32)
        return replace(self, n_outputs=len(source_columns), weights=weights)

    def compute_logits(self, inputs: np.ndarray, activations: list[np.ndarray] | None = None) -> np.ndarray:
        """Return logits (time - 2 × receptive_radius, batch, n_outputs), and fill `activations` if it is given."""
        (input_matrix, input_bias), *blocks, (output_matrix, output_bias) = self._split_layers(self.weights)
        batch_size = inputs.shape[1]
        input_rows = inputs.reshape(-1, self.n_inputs)
        hidden = input_rows @ input_matrix + input_bias
        for (matrix, bias), dilation in zip(blocks, self.dilations, strict=True):
            activation, offset = np.maximum(hidden, 0), dilation * batch_size
            hidden = hidden[offset:-offset] + bias
            for tap, kernel in enumerate(matrix.reshape(KERNEL_SIZE, self.width, -1)):
                hidden += activation[tap * offset : tap * offset + len(hidden)] @ kernel
            if activations is not None:
                activations.append(activation)
        activation = np.maximum(hidden, 0)
        if activations is not None:
            activations += [activation, input_rows]
        return (activation @ output_matrix + output_bias).reshape(-1, batch_size, self.n_outputs)

    def compute_gradient(self, activations: list[np.ndarray], logit_gradients: np.ndarray) -> np.ndarray:
        """Backpropagate `logit_gradients` to the weights, with the `activations` of `compute_logits`."""
        gradient = np.empty_like(self.weights)
        layers = zip(self._split_layers(self.weights), self._split_layers(gradient), strict=True)
        input_layer, *blocks, output_layer = layers
        *block_activations, activation, input_rows = activations
        batch_size, delta = logit_gradients.shape[1], logit_gradients.reshape(-1, self.n_outputs)
        ones = np.ones(len(input_rows), input_rows.dtype)  # a product sums columns several times faster than sum()

        (matrix, _), (d_matrix, d_bias) = output_layer
        d_matrix[:], d_bias[:] = activation.T @ delta, ones[: len(delta)] @ delta
        delta = (delta @ matrix.T) * (activation > 0)
        for index in reversed(range(len(blocks))):
            (matrix, _), (d_matrix, d_bias) = blocks[index]
            activation, offset = block_activations[index], self.dilations[index] * batch_size
            input_delta = np.zeros_like(activation)
            for tap in range(KERNEL_SIZE):
                kernel_rows = slice(tap * self.width, (tap + 1) * self.width)
                tap_rows = slice(tap * offset, tap * offset + len(delta))
                d_matrix[kernel_rows] = activation[tap_rows].T @ delta
                input_delta[tap_rows] += delta @ matrix[kernel_rows].T
            d_bias[:] = ones[: len(delta)] @ delta
            input_delta *= activation > 0
            input_delta[offset:-offset] += delta
            delta = input_delta
        _, (d_matrix, d_bias) = input_layer
        d_matrix[:], d_bias[:] = input_rows.T @ delta, ones @ delta
        return gradient


def _get_layer_shapes(n_inputs: int, width: int, n_blocks: int, n_outputs: int) -> list[tuple[int, int]]:
    return [(n_inputs, width), *[(KERNEL_SIZE * width, width)] * n_blocks, (width, n_outputs)]


class AdamW:
    """Adam with decoupled weight decay. The learning rate warms up for 5% of the steps, then decays linearly to 0."""

    def __init__(self, weights: np.ndarray, n_steps: int, learning_rate: float, weight_decay: float) -> None:
        self.weights, self.n_steps = weights, n_steps
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.first_moment, self.second_moment, self.step_count = np.zeros_like(weights), np.zeros_like(weights), 0

    def apply_gradient(self, gradient: np.ndarray) -> None:
        """Update the weights in place."""
        self.step_count += 1
        self.first_moment += 0.1 * (gradient - self.first_moment)
        self.second_moment += 0.01 * (gradient * gradient + 1e-20 - self.second_moment)  # denormal numbers are slow
        progress = self.step_count / self.n_steps
        learning_rate = self.learning_rate * min(20 * progress, 1 - progress)
        bias_correction = (1 - 0.99**self.step_count) ** 0.5 / (1 - 0.9**self.step_count)
        self.weights *= 1 - learning_rate * self.weight_decay
        self.weights -= learning_rate * bias_correction * self.first_moment / (np.sqrt(self.second_moment) + 1e-8)
