"""The manual's commands, run as they are printed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf

from fhgbench.classifiers.conformance import check_classifier
from tests.samples import write_study

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "your-own-method.md").read_text("utf-8")
COMMAND_PREFIX = "python -m fhgbench "


def find_code_blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


def copy_example_with_synthetic_corpora(directory):
    """Replace the three downloaded corpora of the example's study by small synthetic ones."""
    example_directory = shutil.copytree(ROOT / "examples", directory / "examples") / "own_method"
    (example_directory / "dataset").mkdir()
    for seed in range(3):
        config = f"{{_target_: fhgbench.corpora.manifest.load, path: corpus{seed}/clips.csv}}"
        (example_directory / "dataset" / f"corpus{seed}.yaml").write_text(config)
        write_study(directory / f"corpus{seed}", 2, seed + 1, labels=("shake", "nod"))
    study_path = example_directory / "study" / "paper.yaml"
    study = study_path.read_text().replace("buhmap_tracks,lse_gfe,javanese", "corpus0,corpus1,corpus2")
    study_path.write_text(study.replace("seed: 0,1,2", "seed: 0"))


@pytest.mark.slow
def test_from_a_new_estimator_to_a_latex_table_and_a_saved_model(cli, inline, tmp_path, capsys):
    write_study(tmp_path / "study", labels=("shake", "head_up", "smile")).unlink()
    (tmp_path / "study" / "tracks" / "._metadata.csv").write_bytes(b"\0\5\26\7")
    copy_example_with_synthetic_corpora(tmp_path)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    reports = []
    for block in find_code_blocks("sh"):
        if block.startswith(COMMAND_PREFIX):  # in this process, which saves the imports
            outputs = [inline(*shlex.split(line.removeprefix(COMMAND_PREFIX))).stdout for line in block.splitlines()]
            reports += outputs[-1:] if "task=report" in block else []
        elif "pdflatex" not in block or shutil.which("pdflatex"):
            subprocess.run(["bash", "-ec", block], cwd=tmp_path, env=environment, check=True)

    assert all(name in reports[0] for name in ("range_forest", "minirocket", "dtw", "modern"))
    accuracies = [result["metrics"]["accuracy"] for result in cli.load_results() if "corpus" in result]
    assert len(accuracies) == 4 + 6 + 2 and min(accuracies[:4] + accuracies[-2:]) > 0.6
    table = pd.read_csv(tmp_path / "paper" / "leaderboard.csv")
    assert (table["test"].nunique(), table["method"].nunique(), len(table)) == (3, 2, 6)
    assert (tmp_path / "paper" / "paper.pdf").exists() == bool(shutil.which("pdflatex"))
    labels = pd.read_csv(tmp_path / "labels.csv")
    assert len(labels) == 18 and all(f"_{row.predicted}_" in row.file for row in labels.itertuples())
    exec(*find_code_blocks("python"), {})
    assert "['head_up']" in capsys.readouterr().out


def test_the_pytorch_example_conforms(monkeypatch):
    pytest.importorskip("torch", reason="PyTorch is not a dependency")
    monkeypatch.syspath_prepend(ROOT / "examples" / "own_method")
    check_classifier(instantiate(OmegaConf.load(ROOT / "examples" / "own_method" / "classifier" / "torch_cnn.yaml")))


def test_the_yaml_only_pipeline_conforms():
    check_classifier(instantiate(OmegaConf.create(find_code_blocks("yaml")[-1])))


def test_links_between_the_pages_resolve():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor
