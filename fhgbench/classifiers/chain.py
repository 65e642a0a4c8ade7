"""The forward-backward algorithm on a batch of chains, for the HMM and the HCRF.

Frames are packed by time step, longest sequence first. The inner loops then run across sequences, over
contiguous memory, and compile to vector instructions.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

EPSILON = 1e-300  # prevents division by zero at a frame of probability 0


class Packing:
    """The time-major order of the frames of a batch of sequences.

    Parameters
    ----------
    lengths : array-like of shape (n_sequences,)
        Number of frames in each sequence.

    Attributes
    ----------
    length_order : ndarray of shape (n_sequences,)
        Sequence indices, by decreasing length.
    frame_order : ndarray of shape (n_frames,)
        Index of each packed frame in the concatenated sequences.
    sequence_indices : ndarray of shape (n_frames,)
        Sequence of each packed frame.
    offsets : ndarray of shape (max(lengths) + 1,)
        Start of each time step in the packed frames, then n_frames.
    """

    def __init__(self, lengths: Sequence[int] | np.ndarray) -> None:
        lengths = np.asarray(lengths)
        sequence_indices = np.repeat(np.arange(len(lengths)), lengths)
        step = np.arange(len(sequence_indices)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        self.n_sequences = len(lengths)
        self.length_order = np.argsort(-lengths, kind="stable")
        self.frame_order = np.lexsort((sequence_indices, -lengths[sequence_indices], step))
        self.sequence_indices = sequence_indices[self.frame_order]
        self.offsets = np.r_[0, np.bincount(step).cumsum()]

    def pack_frames(self, frames: np.ndarray) -> np.ndarray:
        """Convert concatenated (n_frames, n_channels) to packed (n_channels, n_frames)."""
        return np.ascontiguousarray(frames[self.frame_order].T)

    def sum_per_sequence(self, frame_values: np.ndarray) -> np.ndarray:
        """Sum a packed array of shape (n_frames,) over each sequence."""
        return np.bincount(self.sequence_indices, frame_values, self.n_sequences)


class Lattice:
    """The forward pass over a batch of chains.

    Parameters
    ----------
    packing : Packing
        Order of the frames.
    emission : ndarray of shape (n_states, n_frames)
        Packed emission potentials. No potential is a logarithm.
    start : ndarray of shape (n_states,)
        Initial state potentials.
    transition : ndarray of shape (n_states, n_states)
        Transition potentials, indexed by source and target state.

    Attributes
    ----------
    log_partition : ndarray of shape (n_sequences,)
        Logarithm of each sequence's sum of potentials over all paths.
    """

    def __init__(self, packing: Packing, emission: np.ndarray, start: np.ndarray, transition: np.ndarray) -> None:
        self._packing, self._emission, self._transition = packing, emission, transition
        self._alpha, self._inverse_scale = _run_forward(packing.offsets, emission, start, transition)
        self.log_partition = -packing.sum_per_sequence(np.log(self._inverse_scale))

    def compute_expectations(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Run the backward pass, multiplying each sequence's contribution by its weight.

        Parameters
        ----------
        weights : ndarray of shape (n_sequences,)

        Returns
        -------
        posterior : ndarray of shape (n_states, n_frames)
            Packed state posteriors.
        transition_counts : ndarray of shape (n_states, n_states)
            Expected transition counts, summed over the sequences.
        """
        packing = self._packing
        sorted_weights = weights[packing.length_order]
        return _run_backward(
            packing.offsets, self._emission, self._transition, self._alpha, self._inverse_scale, sorted_weights
        )


_jit_compile = njit(cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")


@_jit_compile
def _run_forward(
    offsets: np.ndarray, emission: np.ndarray, start: np.ndarray, transition: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    n_states, n_frames = emission.shape
    alpha = np.empty((n_states, n_frames))
    inverse_scale = np.full(n_frames, EPSILON)
    for step in range(len(offsets) - 1):
        begin, end = offsets[step], offsets[step + 1]
        batch_size = end - begin
        scale = inverse_scale[begin:end]
        for target in range(n_states):
            current_alpha, current_emission = alpha[target, begin:end], emission[target, begin:end]
            initial = start[target] if step == 0 else 0.0
            for k in range(batch_size):
                current_alpha[k] = initial
            for source in range(n_states if step else 0):
                previous_alpha, weight = alpha[source, offsets[step - 1] :], transition[source, target]
                for k in range(batch_size):
                    current_alpha[k] += weight * previous_alpha[k]
            for k in range(batch_size):
                current_alpha[k] *= current_emission[k]
                scale[k] += current_alpha[k]
        for k in range(batch_size):
            scale[k] = 1 / scale[k]
        for state in range(n_states):
            current_alpha = alpha[state, begin:end]
            for k in range(batch_size):
                current_alpha[k] *= scale[k]
    return alpha, inverse_scale


@_jit_compile
def _run_backward(
    offsets: np.ndarray,
    emission: np.ndarray,
    transition: np.ndarray,
    alpha: np.ndarray,
    inverse_scale: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    n_states = len(emission)
    posterior = np.empty_like(alpha)
    transition_counts = np.zeros((n_states, n_states))
    beta = np.empty((n_states, len(weights)))
    message = np.empty((n_states, len(weights)))
    for state in range(n_states):
        for k in range(len(weights)):
            beta[state, k] = weights[k]  # unchanged until the pass reaches the last frame of sequence k
    for step in range(len(offsets) - 2, -1, -1):
        begin, end = offsets[step], offsets[step + 1]
        batch_size = end - begin
        scale = inverse_scale[begin:end]
        for state in range(n_states):
            current_alpha, current_emission = alpha[state, begin:end], emission[state, begin:end]
            current_posterior = posterior[state, begin:end]
            current_beta, current_message = beta[state], message[state]
            for k in range(batch_size):
                current_posterior[k] = current_alpha[k] * current_beta[k]
                current_message[k] = current_emission[k] * scale[k] * current_beta[k]
                current_beta[k] = 0.0
        for source in range(n_states if step else 0):
            previous_alpha, previous_beta = alpha[source, offsets[step - 1] :], beta[source]
            for target in range(n_states):
                current_message, weight, inner_product = message[target], transition[source, target], 0.0
                for k in range(batch_size):
                    previous_beta[k] += weight * current_message[k]
                    inner_product += previous_alpha[k] * current_message[k]
                transition_counts[source, target] += weight * inner_product
    return posterior, transition_counts
