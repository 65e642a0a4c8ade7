"""Conversion of the training parameters of format-1 detector models.

Format 1 stored most values as `str` prints them, such as "DCT(block=8, n_coefficients=42)" and "None".
"""

import re
from typing import Any

_DESCRIPTOR_PATTERN = re.compile(r"(DCT|IGF)\((.*)\)")


def migrate_training_parameters(stored: dict[str, Any]) -> dict[str, Any]:
    """Convert the parsed "recipe" array of a format-1 model to the keys and values of format 2."""
    parameters = {"warps": stored["warps"]}
    if "polish" in stored:  # FaceMeshDetector
        iod, *patch_sides = stored["polish"]
        return parameters | {"refinement_iod": iod, "refinement_patch_sides": patch_sides}
    if "jets" in stored:  # JetMatcher
        return parameters | {"jet_iod": stored["jets"]}
    for stage_name in ("coarse", "fine"):  # ThesisDetector
        for key, value in _parse_descriptor(stored[stage_name]).items():
            parameters[f"{stage_name}.{key}"] = value
    return parameters | {
        "fine_iod": int(stored["fine_iod"]),
        "normalise": stored["normalise"] not in ("False", "0", "None"),
        "cost": float(stored["cost"]),
        "max_vectors": None if stored["max_vectors"] == "None" else int(stored["max_vectors"]),
        "coarse_on": stored["coarse_on"],
        "fine_on": stored["fine_on"],
    }


def _parse_descriptor(text: str) -> dict[str, Any]:
    match = _DESCRIPTOR_PATTERN.fullmatch(text)
    if match is None:
        return {"type": text}  # matches no descriptor, and is reported as a parameter mismatch
    arguments = dict(argument.split("=") for argument in match[2].split(", "))
    return {"type": match[1].lower()} | {name: int(value) for name, value in arguments.items()}
