"""Rendered images of the synthetic subjects, with exact landmarks and depth. No download is required."""

from dataclasses import dataclass

from fhgbench.corpora.synthetic import build_head, sample_people
from fhgbench.data.still import ImageCorpus, ImageData, Still
from fhgbench.errors import check_count
from fhgbench.rendering.face import project_points
from fhgbench.rendering.random_scenes import sample_motion, sample_scene
from fhgbench.rendering.renderer import RENDERER_VERSION, render
from fhgbench.runtime.fingerprint import compute_digest, make_rng


@dataclass(frozen=True)
class RenderedImage:
    """An image source that renders a `subject` of the population that `seed` defines."""

    subject: str
    image_number: int
    seed: int

    def read(self) -> ImageData:
        """Render the image and its depth map."""
        rng = make_rng(self.seed, self.subject, self.image_number)
        image_data, _ = render(build_head(self.subject, self.seed), sample_motion(rng), sample_scene(rng), rng)
        return image_data

    def compute_digest(self) -> str:
        """Hash the renderer version and the parameter values."""
        return compute_digest("rendered_image", RENDERER_VERSION, self.subject, self.image_number, self.seed)


def load(n_subjects: int = 8, images_per_subject: int = 12, seed: int = 0) -> ImageCorpus:
    """Generate lazily rendered images of each subject, with random poses, expressions and lighting."""
    check_count("images_per_subject", images_per_subject)
    stills = []
    for subject, person in sample_people(n_subjects, seed).items():
        for image_number in range(1, images_per_subject + 1):
            motion = sample_motion(make_rng(seed, subject, image_number))  # the same draws as in `RenderedImage.read`
            points = project_points(person.face.compute_points(motion[None]))[0]
            source = RenderedImage(subject, image_number, seed)
            stills.append(Still(f"{subject}_{image_number:02d}", f"synthetic{seed}/{subject}", source, points))
    return ImageCorpus("synthetic_stills", stills, has_depth=True)
