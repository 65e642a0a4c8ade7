"""``task=fetch``: download a corpus if necessary, validate every clip or image, and describe it."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from fhgbench.config.instantiation import Config
from fhgbench.data.clip import Corpus
from fhgbench.data.extraction import extract_features
from fhgbench.data.still import ImageCorpus, Still
from fhgbench.data.video import UntrackedRecording
from fhgbench.errors import InputError, raise_input_errors
from fhgbench.records.run_directory import SUMMARY_FILE
from fhgbench.runtime.files import write_text
from fhgbench.runtime.workspace import Workspace
from fhgbench.tasks.inputs import load_corpus


def run_task(config: Config, workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Load and validate the corpus, and write its description."""
    corpus = load_corpus(config["dataset"])
    if isinstance(corpus, ImageCorpus):
        lines = _describe_stills(corpus, workspace)
    else:
        lines = _describe_clips(corpus, workspace)
    write_text(run_directory / SUMMARY_FILE, "\n".join(lines))
    return {}


def _describe_clips(corpus: Corpus, workspace: Workspace) -> list[str]:
    clips = [clip for clip in corpus.clips if not isinstance(clip.recording, UntrackedRecording)]
    untracked_videos = {clip.video for clip in corpus.clips if isinstance(clip.recording, UntrackedRecording)}
    extracted_clips = extract_features(clips, [], workspace)
    subject_count = len({clip.subject for clip in corpus.clips})
    total_duration = sum(extracted.end - extracted.start for extracted in extracted_clips)
    frame_count = sum(extracted.frame_count for extracted in extracted_clips)
    face_frame_count = sum(extracted.face_frame_count for extracted in extracted_clips)
    label_counts = Counter(clip.label for clip in corpus.clips if clip.label)

    duration_text = "" if untracked_videos else f", {total_duration:.1f} s in total"
    lines = [f"{corpus.name}: {len(corpus.clips)} clips of {subject_count} subjects{duration_text}."]
    if untracked_videos:
        lines.append(f"{len(untracked_videos)} videos have no points yet, and are validated when they are tracked.")
    if clips:
        lines.append(f"A face is in {face_frame_count} of {frame_count} frames.")
    lines += [f"  {name}: {count} clips" for name, count in sorted(label_counts.items())]
    lines += [
        _describe_ratings(corpus, name) for name in sorted({name for clip in corpus.clips for name in clip.ratings})
    ]
    for clip, extracted in zip(clips, extracted_clips, strict=True):
        if not extracted.face_frame_count:
            lines.append(f"No face in any frame: {clip.id}")
    return lines


def _describe_ratings(corpus: Corpus, name: str) -> str:
    """Count the clips that show a category or action unit, which are those rated above 0."""
    ratings = np.array([clip.ratings[name] for clip in corpus.clips if name in clip.ratings])
    if (ratings < 0).any() or ratings.min() > 1:
        return f"  {name}: {len(ratings)} clips, rated {ratings.min():g} to {ratings.max():g}"
    return f"  {name}: {np.count_nonzero(ratings)} clips above 0, of {len(ratings)} rated"


def _describe_stills(corpus: ImageCorpus, workspace: Workspace) -> list[str]:
    stills = corpus.stills
    raise_input_errors(filter(None, workspace.map_calls(_get_read_error, [(still,) for still in stills], "reading")))
    labelled_count = sum(bool(np.isfinite(still.points).any()) for still in stills)
    return [
        f"{corpus.name}: {len(stills)} images of {len({still.subject for still in stills})} subjects, "
        f"{'with' if corpus.has_depth else 'without'} depth. {labelled_count} have labelled points."
    ]


def _get_read_error(still: Still) -> str | None:
    try:
        still.source.read()
    except InputError as error:
        return str(error)
    return None
