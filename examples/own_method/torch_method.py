"""A PyTorch estimator that stops early on held-out training subjects. It requires ``pip install torch``."""

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GroupShuffleSplit
from torch import nn

from fhgbench.features.timing import normalise_time


class ConvolutionalClassifier(ClassifierMixin, BaseEstimator):
    """Two temporal convolutions and average pooling. fhgbench seeds PyTorch and limits its threads."""

    def __init__(self, width=32, n_frames=40, max_epochs=150, validation_fraction=0.2, random_state=None):
        self.width = width
        self.n_frames = n_frames
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.random_state = random_state

    def fit(self, X, y, groups):
        """Train on most subjects of `groups`, and keep the epoch with the lowest loss on the others."""
        self.classes_, class_indices = np.unique(y, return_inverse=True)
        splitter = GroupShuffleSplit(1, test_size=self.validation_fraction, random_state=self.random_state)
        train, validation = next(splitter.split(class_indices, groups=groups))
        frames = np.concatenate([X[index] for index in train])
        self.mean_, self.std_ = frames.mean(axis=0), frames.std(axis=0) + 1e-6
        inputs, targets = self._to_tensor(X), torch.as_tensor(class_indices)

        network, best_loss = self._build_network(), np.inf
        optimiser = torch.optim.AdamW(network.parameters(), lr=3e-3, weight_decay=0.01)
        for _ in range(self.max_epochs):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(inputs[train]), targets[train]).backward()
            optimiser.step()
            with torch.no_grad():
                loss = nn.functional.cross_entropy(network(inputs[validation]), targets[validation]).item()
            if loss < best_loss:  # NumPy weights can be saved with output=model.skops
                best_loss = loss
                self.weights_ = {name: tensor.numpy().copy() for name, tensor in network.state_dict().items()}
        return self

    def predict_proba(self, X):
        """Return scores of shape (n_clips, n_classes), in the order of ``classes_``."""
        network = self._build_network()
        network.load_state_dict({name: torch.as_tensor(array) for name, array in self.weights_.items()})
        with torch.no_grad():
            return network(self._to_tensor(X)).softmax(dim=1).numpy()

    def _build_network(self):
        return nn.Sequential(
            nn.Conv1d(len(self.mean_), self.width, 5, padding="same"),
            nn.ReLU(),
            nn.Conv1d(self.width, self.width, 5, padding="same", dilation=2),
            nn.ReLU(),
            nn.AdaptiveAvgPool1d(1),
            nn.Flatten(),
            nn.Linear(self.width, len(self.classes_)),
        )

    def _to_tensor(self, X):
        matrices = (normalise_time(X, self.n_frames) - self.mean_) / self.std_
        return torch.as_tensor(matrices.transpose(0, 2, 1), dtype=torch.float32)
