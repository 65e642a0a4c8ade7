"""A Gaussian-mixture HMM per class (section 6.1.1)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from hmmlearn.base import ConvergenceMonitor
from hmmlearn.hmm import GMMHMM

from fhgbench.classifiers.base import SequenceClassifier
from fhgbench.classifiers.chain import Lattice, Packing
from fhgbench.classifiers.steps import ChannelScaler
from fhgbench.errors import check_count, check_positive

DIRICHLET_PRIOR = 1.01  # a pseudocount of 0.01, so that an unvisited state or component stays valid
MEANS_WEIGHT = 1e-3
MIN_EXPONENT = -600.0  # smaller exponents give subnormal numbers, which are slow


class _QuietMonitor(ConvergenceMonitor):
    """A monitor that does not warn when the priors or the variance floor decrease the likelihood slightly."""

    def report(self, log_prob: float) -> None:
        self.history.append(log_prob)
        self.iter += 1


class VectorisedGMMHMM(GMMHMM):
    """The `GMMHMM` of hmmlearn for diagonal covariances, with one E-step over all sequences.

    Parameters and attributes are those of `hmmlearn.hmm.GMMHMM`, except that `min_covar` is a lower bound on the
    variances in every M-step. Initialisation splits each sequence into one equal segment per state.
    """

    covars_: np.ndarray

    def score_sequences(self, X: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Return the log-likelihood of each sequence in the concatenated frames `X`."""
        packing = Packing(lengths)
        _, log_likelihoods, _ = self._run_forward(packing, _compute_moments(packing.pack_frames(X)))
        return log_likelihoods

    def fit(self, X: np.ndarray, lengths: np.ndarray | None = None) -> "VectorisedGMMHMM":
        """Fit by expectation-maximisation on the concatenated frames `X` of sequences with the given `lengths`."""
        if self.covariance_type != "diag":
            raise ValueError(
                f"covariance_type must be 'diag', got {self.covariance_type!r}. Use hmmlearn's GMMHMM for other types."
            )
        self.monitor_ = _QuietMonitor(self.tol, self.n_iter, verbose=False)
        self._packing = Packing([len(X)] if lengths is None else lengths)
        self._moments = _compute_moments(self._packing.pack_frames(np.asarray(X)))
        try:
            return super().fit(X, lengths)
        finally:
            del self._packing, self._moments

    def _init(self, X: np.ndarray, lengths: np.ndarray) -> None:
        self._check_and_set_n_features(X)
        n_states, rng = self.n_components, np.random.default_rng(self.random_state)
        segment_indices = np.concatenate([np.arange(length) * n_states // length for length in lengths])
        initial_means = []
        for state in range(n_states):
            segment_mask = segment_indices == state
            frames = X[segment_mask] if segment_mask.any() else X
            initial_means.append(rng.choice(frames, self.n_mix, replace=len(frames) < self.n_mix))
        transition_counts = 4 * n_states * np.eye(n_states) + 1
        initial_values = {
            ("s", "startprob_"): np.full(n_states, 1 / n_states),
            ("t", "transmat_"): transition_counts / transition_counts.sum(axis=1, keepdims=True),
            ("w", "weights_"): np.full((n_states, self.n_mix), 1 / self.n_mix),
            ("m", "means_"): np.stack(initial_means),
            ("c", "covars_"): np.tile(X.var(axis=0) + self.min_covar, (n_states, self.n_mix, 1)),
        }
        for (code, name), initial_value in initial_values.items():
            if self._needs_init(code, name):
                setattr(self, name, initial_value)

    def _run_forward(self, packing: Packing, moments: np.ndarray) -> tuple[Lattice, np.ndarray, np.ndarray]:
        """Return the lattice, the log-likelihoods and the mixture responsibilities (n_states, n_mix, n_frames)."""
        precision = 1 / self.covars_
        quadratic_term = (self.means_**2 * precision + np.log(2 * np.pi * self.covars_)).sum(axis=2)
        constant = np.log(self.weights_) - quadratic_term / 2
        coefficients = np.concatenate([constant[..., None], self.means_ * precision, -precision / 2], axis=2)
        density = coefficients.reshape(-1, len(moments)) @ moments
        max_log_density = density.max(axis=0)
        density -= max_log_density
        np.exp(np.maximum(density, MIN_EXPONENT, out=density), out=density)
        responsibilities = density.reshape(self.n_components, self.n_mix, -1)
        emission = responsibilities.sum(axis=1)
        responsibilities /= emission[:, None]
        lattice = Lattice(packing, emission, self.startprob_, self.transmat_)
        return lattice, lattice.log_partition + packing.sum_per_sequence(max_log_density), responsibilities

    def _do_estep(self, X: np.ndarray, lengths: np.ndarray) -> tuple[dict[str, Any], float]:
        lattice, log_likelihoods, responsibilities = self._run_forward(self._packing, self._moments)
        posterior, transitions = lattice.compute_expectations(np.ones(len(lengths)))
        responsibilities *= posterior[:, None]
        moment_sums = (responsibilities.reshape(-1, len(X)) @ self._moments.T).reshape(
            self.n_components, self.n_mix, -1
        )
        counts, first_moments, second_moments = np.split(moment_sums, [1, 1 + self.n_features], axis=2)
        stats = {
            "nobs": len(lengths),
            "start": posterior[:, : len(lengths)].sum(axis=1),
            "trans": transitions,
            "post_sum": posterior.sum(axis=1),
            "post_mix_sum": counts[..., 0],
            "m_n": self.means_weight[..., None] * self.means_prior + first_moments,
            "c_n": second_moments - 2 * self.means_ * first_moments + counts * self.means_**2,
        }
        return stats, log_likelihoods.sum()

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        super()._do_mstep(stats)
        self.covars_ = np.maximum(self.covars_, self.min_covar)


def _compute_moments(frames: np.ndarray) -> np.ndarray:
    """Stack rows 1, x and x², in which a diagonal Gaussian's log density is linear."""
    return np.vstack([np.ones(frames.shape[1]), frames, frames**2])


class HMMClassifier(SequenceClassifier):
    """Maximum-likelihood classifier with one Gaussian-mixture HMM per class, on standardised channels.

    Parameters
    ----------
    n_states : int, default=4
        Number of hidden states.
    n_mix : int, default=5
        Number of Gaussian components per state.
    states_by_class : mapping of str to int, optional
        Overrides `n_states` for the given labels.
    mixtures_by_class : mapping of str to int, optional
        Overrides `n_mix` for the given labels.
    n_iter : int, default=20
        Number of expectation-maximisation iterations.
    min_variance : float, default=0.1
        Lower bound on the variances, in standardised units.
    random_state : int, optional
        Seed for the initial means.

    Attributes
    ----------
    scaler_ : ChannelScaler
        Standardisation of the channels.
    models_ : list of VectorisedGMMHMM
        One HMM per class, in the order of ``classes_``.
    """

    def __init__(
        self,
        n_states: int = 4,
        n_mix: int = 5,
        states_by_class: Mapping[str, int] | None = None,
        mixtures_by_class: Mapping[str, int] | None = None,
        n_iter: int = 20,
        min_variance: float = 0.1,
        random_state: int | None = None,
    ) -> None:
        self.n_states = n_states
        self.n_mix = n_mix
        self.states_by_class = states_by_class
        self.mixtures_by_class = mixtures_by_class
        self.n_iter = n_iter
        self.min_variance = min_variance
        self.random_state = random_state

    def _fit(self, X: list[np.ndarray], y: np.ndarray) -> None:
        for name in ("n_states", "n_mix", "n_iter"):
            check_count(name, getattr(self, name))
        check_positive("min_variance", self.min_variance)
        self.scaler_ = ChannelScaler().fit(X)
        self.models_ = []
        for class_index, label in enumerate(self.classes_):
            class_sequences = [X[index] for index in np.flatnonzero(y == class_index)]
            frames, lengths = self._concatenate_sequences(class_sequences)
            self.models_.append(self.make_class_model(label).fit(frames, lengths))

    def make_class_model(self, label: str) -> VectorisedGMMHMM:
        """Create the unfitted HMM of the class `label`."""
        return VectorisedGMMHMM(
            n_components=(self.states_by_class or {}).get(label, self.n_states),
            n_mix=(self.mixtures_by_class or {}).get(label, self.n_mix),
            min_covar=self.min_variance,
            startprob_prior=DIRICHLET_PRIOR,
            transmat_prior=DIRICHLET_PRIOR,
            weights_prior=DIRICHLET_PRIOR,
            means_weight=MEANS_WEIGHT,
            covars_prior=-1,
            covars_weight=0.01,
            n_iter=self.n_iter,
            tol=-np.inf,
            random_state=self.random_state,
        )

    def _compute_log_scores(self, X: list[np.ndarray]) -> np.ndarray:
        frames, lengths = self._concatenate_sequences(X)
        # Divide by the length: whole-clip likelihoods differ so much that all but the largest would underflow.
        return np.column_stack([model.score_sequences(frames, lengths) / lengths for model in self.models_])

    def _concatenate_sequences(self, X: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        return np.concatenate(self.scaler_.transform(X)), np.array([len(sequence) for sequence in X])
