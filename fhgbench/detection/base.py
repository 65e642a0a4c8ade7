"""The detector interface, and the base class of trainable detectors."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from fhgbench.data.points import N_POINTS
from fhgbench.data.still import Still
from fhgbench.detection.migrations import migrate_training_parameters
from fhgbench.errors import InputError
from fhgbench.formats.model_file import FORMAT, open_model, save_model
from fhgbench.runtime.cache import Arrays
from fhgbench.runtime.workspace import Workspace

MODELS_DIRECTORY = Path(__file__).parents[1] / "models"

_PARAMETERS_KEY = "training_parameters"  # a JSON object
_IDENTITIES_KEY = "seen"  # the subjects and image digests of the training set


class Detector(Protocol):
    """A landmark detector. A trainable one also has ``fit(stills, workspace)``.

    If its attribute `needs` lists "depth" or "truth", `detect` receives these as keyword arguments.
    """

    def detect(self, image: np.ndarray) -> np.ndarray:
        """Return the points (n_faces, 17, 2) in a uint8 RGB image, largest face first."""


def stack_faces(faces: Sequence[np.ndarray]) -> np.ndarray:
    """Stack zero or more faces into an array of shape (n_faces, 17, 2)."""
    return np.reshape(faces, (-1, N_POINTS, 2))


def get_section(model: Arrays, name: str) -> Arrays:
    """Return the arrays whose keys start with `name` and a slash, without that prefix."""
    return {key.removeprefix(f"{name}/"): array for key, array in model.items() if key.startswith(f"{name}/")}


def merge_sections(**sections: Arrays) -> Arrays:
    """Merge the sections into one dict, prefixing each key with its section's name. `get_section` inverts this."""
    return {f"{name}/{key}": array for name, section in sections.items() for key, array in section.items()}


@dataclass(kw_only=True)
class TrainableDetector(ABC):
    """A detector whose model is a dict of arrays: the result of `fit`, the file at `path`, or the shipped file.

    Parameters
    ----------
    path : str or Path, optional
        A model file, as written by `save_model`.
    warps : int, default=16
        Number of random poses, expressions and lightings that are rendered from each training portrait.
    """

    SHIPPED: ClassVar[str] = ""

    path: str | Path | None = None
    warps: int = 16

    @abstractmethod
    def get_training_parameters(self) -> dict[str, Any]:
        """Return the parameters that a stored model must match, apart from `warps`.

        The keys and the JSON values are written to model files, so a change requires a migration.
        """

    @abstractmethod
    def _fit_arrays(self, stills: Sequence[Still], workspace: Workspace) -> Arrays: ...

    def fit(self, stills: Sequence[Still], workspace: Workspace | None = None) -> Self:
        """Train a model on the annotated `stills`, replacing any previous model."""
        arrays = self._fit_arrays(stills, workspace or Workspace())
        self._clear_cached_properties()
        identities = sorted({identity for still in stills for identity in still.get_identities()})
        self.model = arrays | _encode_header(self._expected_parameters) | {_IDENTITIES_KEY: np.array(identities)}
        return self

    def save_model(self, path: Path) -> None:
        """Write the model as a .npz file."""
        save_model(path, self.model)

    @cached_property
    def model(self) -> Arrays:
        """The model's arrays. Raises `InputError` if no model matches the training parameters."""
        if self.path:
            path = Path(self.path).expanduser()
            model = _read_model(path)
            self._check_parameters(model, path)
            return model
        shipped_path = MODELS_DIRECTORY / self.SHIPPED
        if shipped_path.is_file():
            model = _read_model(shipped_path)
            if _decode_parameters(model) == self._expected_parameters:
                return model
        raise InputError(
            f"No shipped model has the parameters {_format_parameters(self._expected_parameters)}. "
            "Train one, as with train=london."
        )

    @property
    def fitted_state(self) -> Arrays:
        """The state that a cache key must include in addition to the parameters."""
        return self.model

    def has_model(self) -> bool:
        """Return whether `detect` works without `fit`. An incompatible `path` raises `InputError`."""
        try:
            return bool(self.model)
        except InputError:
            if self.path:
                raise
            return False

    def was_trained_on(self, still: Still) -> bool:
        """Return whether the training set contained this subject, or this image under any name."""
        return not self._training_identities.isdisjoint(still.get_identities())

    @cached_property
    def _training_identities(self) -> frozenset[str]:
        return frozenset(self.model[_IDENTITIES_KEY].tolist())

    @property
    def _expected_parameters(self) -> dict[str, Any]:
        return self.get_training_parameters() | {"warps": self.warps}

    def _check_parameters(self, model: Arrays, path: Path) -> None:
        stored, expected = _decode_parameters(model), self._expected_parameters
        if stored == expected:
            return
        matching_keys = {key for key in stored.keys() & expected.keys() if stored[key] == expected[key]}
        stored = {key: value for key, value in stored.items() if key not in matching_keys}
        expected = {key: value for key, value in expected.items() if key not in matching_keys}
        raise InputError(
            f"{path} was trained for {_format_parameters(stored)}, but this detector has "
            f"{_format_parameters(expected)}. Use the detector and the parameters of the training run."
        )

    def _clear_cached_properties(self) -> None:
        """Delete every value that was derived from the previous model."""
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)


def _encode_header(parameters: dict[str, Any]) -> Arrays:
    return {"format": np.array(FORMAT), _PARAMETERS_KEY: np.array(json.dumps(parameters, sort_keys=True))}


def _decode_parameters(model: Arrays) -> dict[str, Any]:
    return dict(json.loads(str(model[_PARAMETERS_KEY])))


def _format_parameters(parameters: dict[str, Any]) -> str:
    return ", ".join(f"{key}={parameters[key]}" for key in sorted(parameters))


def _read_model(path: Path) -> Arrays:
    """Read a model file of any supported format as the current format. The file is not modified."""
    with open_model(path, "detector's model", "Make one with task=detect output=.") as model:
        if _IDENTITIES_KEY not in model:
            raise KeyError(_IDENTITIES_KEY)
        if int(model["format"]) == 1:
            parameters = migrate_training_parameters(json.loads(str(model.pop("recipe"))))
        else:
            parameters = _decode_parameters(model)
        return model | _encode_header(parameters)
