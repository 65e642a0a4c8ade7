#!/usr/bin/env bash
# Generates fixtures.tar.xz, on synthetic data, with the release that wrote format 1.
# Run it in an empty directory, with commit 498a47b installed and active.
set -euo pipefail
export FHGBENCH_RUNS=runs FHGBENCH_DATASETS=datasets
run_job() { python -m fhgbench n_jobs=1 "$@"; }

python - <<'END'
import json
from pathlib import Path

import cv2
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from fhgbench.corpora import synthetic
from fhgbench.formats.point_table import write_track
from fhgbench.tasks.command import CONF

clips = {clip.label: clip for clip in synthetic.load(1, 1).clips}
for label in ("shake", "nod", "smile"):
    write_track(Path(f"tables/{label}.csv"), clips[label].recording.read())
images = [frame.image[..., ::-1].copy() for frame in clips["shake"].video.frames()]
writer = cv2.VideoWriter("shake.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 30, images[0].shape[1::-1])
for image in images:
    writer.write(image)
writer.release()

# The resolved config of every choice, which covers every class and parameter that a run can name.
configs = {}
prerequisites = {"spotter": ["task=spot"], "table": ["task=table"], "train": ["task=detect"]}
with initialize_config_dir(str(CONF), version_base="1.3"):
    for file in sorted(CONF.glob("*/*.yaml")):
        group = file.parent.name
        if group not in ("cluster", "task"):
            overrides = [*prerequisites.get(group, []), f"{group}={file.stem}"]
            configs[" ".join(overrides)] = OmegaConf.to_container(compose("config", overrides), resolve=True)
Path("configs.json").write_text(json.dumps(configs))
END

clips="dataset.n_subjects=3 dataset.repetitions=1"
stills="dataset.n_subjects=2 dataset.takes=2"
training="train=synthetic_stills train.corpus.n_subjects=6 train.corpus.takes=4"
spotter="spotter.n_networks=1 spotter.n_steps=150 spotter.width=12 spotter.variation.vigour=0.3"
run_job -m $clips classifier=hmm,dct_mnn
run_job $clips classifier=pooled_ridge 'tune.alpha=[0.1,1]'
run_job $clips task=fuse ensemble=modern '~ensemble.members.rocket' '~ensemble.members.appearance'
run_job $stills task=detect detector=dct $training detector.max_vectors=12 detector.reliable=3 output=models
run_job $stills task=detect detector=facemesh $training output=models
run_job task=track dataset.n_subjects=1 dataset.repetitions=1 tracker=frozen
run_job task=landmarks input=shake.mp4 output=tracks tracker=thesis
run_job $clips task=train $spotter output=models
run_job $clips task=spot $spotter
run_job task=analyze input=tables output=analysis model=models/gestures.npz
run_job task=table table=t7_10 dataset=synthetic $clips
run_job task=repeat input="$(dirname "$(ls runs/*/*dct_mnn/result.json)")"
run_job $clips classifier=pooled_ridge classifier.embedding._target_=sklearn.svm.SVC || true # a failed run
rm -r runs/cache runs/tables runs/mlflow/{artifacts,locks} datasets
find runs -name '*.png' -delete
tar --create --xz --owner=0 --group=0 --file fixtures.tar.xz *
