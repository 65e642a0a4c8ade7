"""Random poses, expressions and scenes for still images."""

import numpy as np

from fhgbench.data.still import ImageData
from fhgbench.rendering.face import CHANNELS
from fhgbench.rendering.head import Head
from fhgbench.rendering.motions import make_channel_vector
from fhgbench.rendering.renderer import Scene, render
from fhgbench.rendering.restyling import restyled

MAX_YAW = 40  # degrees

# Maximum intensity by action. Two of the seven expressions are neutral.
_EXPRESSIONS: list[dict[str, float]] = [
    {},
    {},
    {"smile": 1.4},
    {"smile": 1.2, "jaw_drop": 0.4},
    {"jaw_drop": 1, "brow_raise": 1},
    {"lips_down": 1, "brow_lower": 1},
    {"pucker": 1, "brow_raise": 0.5},
]


def sample_motion(rng: np.random.Generator) -> np.ndarray:
    """Sample one motion row (n_channels,) that keeps the face inside the frame."""
    expression = _EXPRESSIONS[rng.integers(len(_EXPRESSIONS))]
    levels = {action: maximum * rng.uniform(0.3, 1) for action, maximum in expression.items()}
    levels |= {"pitch": rng.normal(0, 8), "yaw": rng.uniform(-MAX_YAW, MAX_YAW), "roll": rng.normal(0, 5)}
    levels |= {"x": rng.normal(0, 20), "y": rng.normal(-20, 8), "z": rng.uniform(480, 680)}
    return make_channel_vector(levels)


def sample_scene(rng: np.random.Generator) -> Scene:
    """Sample the lighting, background, blur and noise."""
    background = rng.uniform(20, 220) + rng.normal(0, 15, 3) + rng.normal(0, 15, (6, 8, 1))
    return Scene(
        azimuth=rng.uniform(-70, 70),
        elevation=rng.uniform(-10, 50),
        ambient=rng.uniform(0.25, 1),
        gain=rng.uniform(0.65, 1.25) * rng.normal(1, 0.04, 3),
        background=background.clip(0, 255).astype(np.uint8),
        blur=rng.uniform(0.3, 1.2),
        noise=rng.uniform(0.5, 4),
    )


def render_random_view(head: Head, rng: np.random.Generator) -> tuple[ImageData, np.ndarray]:
    """Render a restyled head in a random pose and scene, and return the image and its landmarks (17, 2)."""
    motion = sample_motion(rng)
    restyled_head = restyled(head, motion[CHANNELS.index("smile")], rng)
    return render(restyled_head, motion, sample_scene(rng), rng)
