"""Table 7.6's eleven folds, with fhgbench's HMM and with unmodified hmmlearn."""

import logging

import numpy as np
from hmmlearn.hmm import GMMHMM
from omegaconf import OmegaConf

from fhgbench.classifiers.hmm import HMMClassifier
from fhgbench.config.paths import CONF
from fhgbench.corpora import buhmap_tracks
from fhgbench.evaluation.protocols import LeaveOneSubjectOut
from fhgbench.evaluation.samples import extract_samples
from fhgbench.features.geometric import Geometric
from fhgbench.runtime.workspace import Workspace
from tests.benchmarks.timing import Comparison, time_call


class ReferenceGMMHMM(GMMHMM):
    def score_sequences(self, X, lengths):
        return np.array([self.score(sequence) for sequence in np.split(X, np.cumsum(lengths)[:-1])])


class ReferenceClassifier(HMMClassifier):
    """The same states, mixtures, priors and 20 iterations, with hmmlearn's implementation."""

    def make_class_model(self, label):
        return ReferenceGMMHMM(**super().make_class_model(label).get_params())


def run_benchmark():
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    (problem,) = LeaveOneSubjectOut().problems(buhmap_tracks.load(), seed=0)
    samples = extract_samples(problem, [Geometric()], Workspace())
    (X,), y = samples.features, samples.rows["label"].to_numpy(str)
    hints = OmegaConf.to_container(OmegaConf.load(CONF / "dataset" / "buhmap_tracks.yaml").hints)
    parameters = {"states_by_class": hints["states"], "mixtures_by_class": hints["mixtures"], "random_state": 0}

    def compute_accuracy(classifier_class, splits):
        is_correct = []
        for split in splits:
            classifier = classifier_class(n_iter=20, **parameters).fit([X[i] for i in split.train], y[split.train])
            is_correct.append(classifier.predict([X[i] for i in split.test]) == y[split.test])
        return 100 * np.concatenate(is_correct).mean()

    compute_accuracy(HMMClassifier, problem.splits[:1])  # loads the compiled code
    accuracy, seconds = time_call(lambda: compute_accuracy(HMMClassifier, problem.splits))
    peer_accuracy, peer_seconds = time_call(lambda: compute_accuracy(ReferenceClassifier, problem.splits))
    check = f"accuracy {accuracy:.1f} against {peer_accuracy:.1f}"
    yield Comparison("HMM: Table 7.6, 11 folds", seconds, "hmmlearn", peer_seconds, check)
