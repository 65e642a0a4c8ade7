"""One-vs-rest hidden conditional random fields (section 6.1.2).

A path h through the hidden states has, under the binary label y, the log potential

    sum over t of  observation[h_t] · x_(t-w..t+w)  +  label[y, h_t]  +  edge[y, h_(t-1), h_t].
"""

from collections.abc import Mapping
from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from fhgbench.classifiers.base import SequenceClassifier, Sequences
from fhgbench.classifiers.chain import Lattice, Packing
from fhgbench.classifiers.steps import ChannelScaler
from fhgbench.errors import check_count, check_positive

# Both limits prevent subnormal products, which are slow.
MIN_EXPONENT = -200.0
MIN_MAGNITUDE = 1e-25


class Observations:
    """Packed frames, each concatenated with its context frames.

    Parameters
    ----------
    sequences : sequence of ndarray of shape (n_frames, n_channels)
        One array per clip.
    window : int
        Number of context frames on either side, zero-padded at the ends.
    dtype : type, default=numpy.float64
        Training uses float32, because reading the frames dominates its run time.

    Attributes
    ----------
    packing : Packing
        Order of the frames.
    frames : ndarray of shape ((2 * window + 1) * n_channels, n_total_frames)
        The packed observations.
    """

    def __init__(self, sequences: Sequences, window: int, dtype: type = np.float64) -> None:
        self.packing = Packing([len(sequence) for sequence in sequences])
        stacked = [_stack_context(sequence, window) for sequence in sequences]
        self.frames = self.packing.pack_frames(np.concatenate(stacked, dtype=dtype))


def _stack_context(sequence: np.ndarray, window: int) -> np.ndarray:
    """Concatenate each frame with `window` frames on either side."""
    padded = np.pad(sequence, ((window, window), (0, 0)))
    return np.hstack([padded[offset : offset + len(sequence)] for offset in range(2 * window + 1)])


class BinaryHCRF:
    """The likelihood of one HCRF on fixed observations, as a function of a flat parameter vector.

    Parameters
    ----------
    observations : Observations
        Packed sequences.
    n_states : int
        Number of hidden states.

    Attributes
    ----------
    n_parameters : int
        Length of the parameter vector.
    """

    def __init__(self, observations: Observations, n_states: int) -> None:
        self.observations, self.n_states = observations, n_states
        self.n_parameters = n_states * (len(observations.frames) + 2 + 2 * n_states)

    def split_parameters(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Split the flat parameter vector into views of the three weight arrays.

        Returns
        -------
        observation : ndarray of shape (n_states, n_inputs)
        label : ndarray of shape (2, n_states)
        edge : ndarray of shape (2, n_states, n_states)
        """
        n_states = self.n_states
        observation, label, edge = np.split(parameters, [-2 * n_states * (n_states + 1), -2 * n_states * n_states])
        return observation.reshape(n_states, -1), label.reshape(2, n_states), edge.reshape(2, n_states, n_states)

    def run_forward(self, parameters: np.ndarray) -> tuple[np.ndarray, list[Lattice]]:
        """Return each sequence's log odds of label 1, and the lattices of labels 0 and 1."""
        observation, label, edge = self.split_parameters(parameters)
        packing, frames = self.observations.packing, self.observations.frames
        emission = (observation.astype(frames.dtype) @ frames).astype(float)
        emission -= emission.max(axis=0)  # the same under both labels, so it cancels in the odds
        np.exp(np.maximum(emission, MIN_EXPONENT, out=emission), out=emission)
        transition = edge + label[:, None]
        max_weight = max(transition.max(), label.max())  # also cancels in the odds
        start, transition = (np.exp(np.maximum(weights - max_weight, MIN_EXPONENT)) for weights in (label, transition))
        lattices = [Lattice(packing, emission, start[y], transition[y]) for y in (0, 1)]
        return lattices[1].log_partition - lattices[0].log_partition, lattices

    def compute_objective(
        self, parameters: np.ndarray, positive_mask: np.ndarray, l2: float
    ) -> tuple[float, np.ndarray]:
        """Return the negative conditional log-likelihood plus l2 / 2 × |parameters|², and its gradient."""
        log_odds, lattices = self.run_forward(parameters)
        loss = -log_expit(np.where(positive_mask, log_odds, -log_odds)).sum() + l2 / 2 * parameters @ parameters
        logit_gradients = expit(log_odds) - positive_mask
        logit_gradients[np.abs(logit_gradients) < MIN_MAGNITUDE] = 0
        posterior_0, edge_gradient_0 = lattices[0].compute_expectations(-logit_gradients)
        posterior_1, edge_gradient_1 = lattices[1].compute_expectations(logit_gradients)
        label_gradient = np.r_[posterior_0.sum(axis=1), posterior_1.sum(axis=1)]
        frames = self.observations.frames
        emission_gradient = posterior_0 + posterior_1
        emission_gradient[np.abs(emission_gradient) < MIN_MAGNITUDE] = 0
        observation_gradient = (frames @ emission_gradient.astype(frames.dtype).T).T
        gradient = np.concatenate([observation_gradient, label_gradient, edge_gradient_0, edge_gradient_1], axis=None)
        return loss, gradient + l2 * parameters


class _Preconditioner:
    """The symmetric linear map of parameter vectors that whitens the inputs of the observation weights."""

    def __init__(self, observations: Observations, l2: float) -> None:
        self.axes, singular_values, _ = np.linalg.svd(observations.frames.astype(float), full_matrices=False)
        self.scales = np.sqrt(observations.frames.shape[1] / (singular_values**2 + l2))

    def map_parameters(self, model: BinaryHCRF, parameters: np.ndarray) -> np.ndarray:
        observation, label, edge = model.split_parameters(parameters)
        return np.concatenate([observation @ self.axes * self.scales @ self.axes.T, label, edge], axis=None)


class HCRFClassifier(SequenceClassifier):
    """One-vs-rest HCRFs, trained by L-BFGS.

    Parameters
    ----------
    n_states : int, default=4
        Number of hidden states.
    states_by_class : mapping of str to int, optional
        Overrides `n_states` for the given labels.
    window : int, default=1
        Number of context frames on either side of a frame: the thesis's w.
    l2 : float, default=1.0
        Strength of the L2 penalty.
    n_iter : int, default=100
        Maximum number of L-BFGS iterations.
    random_state : int, optional
        Seed for the initial weights.
    standardise : bool, default=True
        Whether to scale each channel to zero mean and unit variance; the thesis does not.

    Attributes
    ----------
    scaler_ : ChannelScaler or None
        Standardisation of the channels.
    parameters_ : list of ndarray
        Flat parameter vector of each class's `BinaryHCRF`.
    """

    def __init__(
        self,
        n_states: int = 4,
        states_by_class: Mapping[str, int] | None = None,
        window: int = 1,
        l2: float = 1.0,
        n_iter: int = 100,
        random_state: int | None = None,
        standardise: bool = True,
    ) -> None:
        self.n_states = n_states
        self.states_by_class = states_by_class
        self.window = window
        self.l2 = l2
        self.n_iter = n_iter
        self.random_state = random_state
        self.standardise = standardise

    def _fit(self, X: list[np.ndarray], y: np.ndarray) -> None:
        check_count("n_states", self.n_states)
        check_count("n_iter", self.n_iter)
        check_count("window", self.window, minimum=0)
        check_positive("l2", self.l2)
        self.scaler_ = ChannelScaler().fit(X) if self.standardise else None
        rng = np.random.default_rng(self.random_state)
        models = self._make_models(X, np.float32)
        # On raw channels, such as pixel coordinates, L-BFGS alone is far from convergence after n_iter steps.
        preconditioner = None if self.standardise else _Preconditioner(models[0].observations, self.l2)
        self.parameters_ = [
            self._fit_parameters(model, y == class_index, rng.normal(0, 0.1, model.n_parameters), preconditioner)
            for class_index, model in enumerate(models)
        ]

    def _fit_parameters(
        self, model: BinaryHCRF, positive_mask: np.ndarray, initial: np.ndarray, preconditioner: _Preconditioner | None
    ) -> np.ndarray:
        map_parameters = partial(preconditioner.map_parameters, model) if preconditioner else np.asarray

        def compute_objective(coordinates: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = model.compute_objective(map_parameters(coordinates), positive_mask, self.l2)
            return loss, map_parameters(gradient)

        result = minimize(compute_objective, initial, method="L-BFGS-B", jac=True, options={"maxiter": self.n_iter})
        return map_parameters(result.x)

    def _compute_log_scores(self, X: list[np.ndarray]) -> np.ndarray:
        models = zip(self._make_models(X, np.float64), self.parameters_, strict=True)
        return log_expit(np.column_stack([model.run_forward(parameters)[0] for model, parameters in models]))

    def _make_models(self, X: list[np.ndarray], dtype: type) -> list[BinaryHCRF]:
        observations = Observations(self.scaler_.transform(X) if self.scaler_ else X, self.window, dtype)
        states_by_class = self.states_by_class or {}
        return [BinaryHCRF(observations, states_by_class.get(label, self.n_states)) for label in self.classes_]
