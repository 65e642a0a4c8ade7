"""Transfer: training on one corpus and testing on another."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fhgbench.data.clip import Corpus
from fhgbench.errors import InputError, make_unknown_choice_error, raise_input_errors
from fhgbench.evaluation.protocols import Problem, Split

log = logging.getLogger(__name__)

TRANSFER_FOLD = "transfer"


def make_transfer_problem(
    train: Corpus, test: Corpus, label_map: Mapping[str, str] | None = None
) -> tuple[Corpus, Problem]:
    """Build the problem that trains on `train` and tests on `test`.

    Parameters
    ----------
    train, test : Corpus
        Labelled corpora. A subject whose name is in both is tested by a model trained without that subject.
    label_map : mapping of str to str, default=None
        The training label of each test label. The other clips of both corpora are omitted. By default, each label
        that both corpora have maps to itself.

    Returns
    -------
    corpus : Corpus
        The training clips followed by the test clips, with training labels.
    problem : Problem
        The splits of those clips.
    """
    label_map = _validate_label_map(train, test, label_map)
    classes = [label for label in train.classes if label in label_map.values()]
    train_clips = [replace(clip, id=f"{clip.id} (training)") for clip in train.clips if clip.label in classes]
    test_clips = [replace(clip, label=label_map[clip.label]) for clip in test.clips if clip.label in label_map]
    # The constructor rejects a recording that both corpora have under different subjects.
    corpus = Corpus(f"{train.name} → {test.name}", [*train_clips, *test_clips], classes)

    train_subjects = np.array([clip.subject for clip in train_clips], object)
    test_subjects = np.array([clip.subject for clip in test_clips], object)
    common_subjects = sorted(set(train_subjects) & set(test_subjects))
    if common_subjects:
        log.warning(
            "Both corpora have %s, so each is tested on a model trained without them.", ", ".join(common_subjects)
        )
    masks = [(TRANSFER_FOLD, np.ones(len(train_clips), bool), ~np.isin(test_subjects, common_subjects))]
    masks += [(subject, train_subjects != subject, test_subjects == subject) for subject in common_subjects]
    splits = [
        Split(fold, np.flatnonzero(train_mask), len(train_clips) + np.flatnonzero(test_mask))
        for fold, train_mask, test_mask in masks
        if test_mask.any()
    ]
    return corpus, Problem(corpus.clips, classes, splits, corpus_name=train.name)


def _validate_label_map(train: Corpus, test: Corpus, label_map: Mapping[str, str] | None) -> dict[str, str]:
    train_labels, test_labels = (list(dict.fromkeys(clip.label for clip in corpus.clips)) for corpus in (train, test))
    if label_map is None:
        label_map = {label: label for label in test_labels if label in train_labels and label}
    if not isinstance(label_map, Mapping):
        raise InputError(
            f"label_map must map test labels to training labels, as in {{happy:smile}}, got {label_map!r}."
        )
    label_map = {str(test_label): str(train_label) for test_label, train_label in label_map.items()}
    raise_input_errors(
        f"label_map: {make_unknown_choice_error(f'label of {corpus.name}', label, labels)}"
        for corpus, labels, mapped_labels in ((test, test_labels, label_map), (train, train_labels, label_map.values()))
        for label in mapped_labels
        if label not in labels
    )
    if (class_count := len(set(label_map.values()))) < 2:
        raise InputError(
            f"Transfer requires at least two shared labels, got {class_count}. Set label_map={{a:b,c:d}} "
            f"from {test.name} ({', '.join(test_labels)}) to {train.name} ({', '.join(train_labels)})."
        )
    return label_map
