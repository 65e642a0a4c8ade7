"""``task=repeat``: run a finished job again without the cache, and compare the results."""

from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

from fhgbench.config.instantiation import Config
from fhgbench.config.paths import add_module_directories
from fhgbench.errors import InputError
from fhgbench.records.differences import TOLERANCE, compare_tables
from fhgbench.records.run_directory import SUMMARY_FILE, Run, find_runs
from fhgbench.runtime.cache import Cache
from fhgbench.runtime.files import write_text
from fhgbench.runtime.fingerprint import compute_file_digest
from fhgbench.runtime.workspace import Workspace
from fhgbench.tasks import dispatch
from fhgbench.tasks.provenance import SOURCE_DIRECTORY, find_user_sources, get_library_versions

OUTPUT_DIRECTORY = "output"
_TABLES_SINCE_FORMAT_2 = (".frames.csv", ".series.csv", "summary.csv")


def run_task(config: Config, workspace: Workspace, run_directory: Path) -> dict[str, Any]:
    """Repeat the run in the directory ``input``, and record whether its tables differ."""
    if config["seed"]:
        raise InputError("task=repeat uses the seed of the original run. Omit seed=.")
    original = _find_original_run(config["input"])
    record, original_config = original.record, dict(original.record["config"])
    working_directory = Path(record["working_folder"])
    if not working_directory.is_dir():
        working_directory = Path.cwd()
    comparisons = [(original.directory, run_directory, "*.csv")]
    if original_config.get("output"):  # redirected, so that the original output is not overwritten
        original_output = working_directory / Path(original_config["output"]).expanduser()
        repeated_output = run_directory / OUTPUT_DIRECTORY / original_output.name
        original_config["output"] = str(repeated_output)
        if original_output.suffix.lower() == ".csv":
            comparisons.append((original_output.parent, repeated_output.parent, "*.csv"))
        else:
            comparisons.append((original_output, repeated_output, "**/*.csv"))

    add_module_directories(record["config_dir"], working_directory, original.directory / SOURCE_DIRECTORY)
    uncached_workspace = replace(workspace, cache=Cache(), seed=original_config["seed"])
    with chdir(working_directory):  # the run's paths may be relative
        outcome = dispatch.run_task(
            record | {"config": original_config, "overrides": []}, uncached_workspace, run_directory
        )

    lines, differs = [], False
    for original_directory, repeated_directory, pattern in comparisons:
        for file in sorted(repeated_directory.glob(pattern)):
            original_file = original_directory / file.relative_to(repeated_directory)
            if not original_file.exists() and file.name.endswith(_TABLES_SINCE_FORMAT_2):
                continue
            difference = compare_tables(original_file, file)
            lines.append(f"{file.relative_to(run_directory).as_posix()}: {difference}")
            differs |= difference.differing_row_count > 0
    if metric := original.primary_metric:
        original_value, repeated_value = original.metrics[metric], outcome["metrics"].get(metric, float("nan"))
        lines.append(f"{metric}: {100 * original_value:.2f} originally, {100 * repeated_value:.2f} now")
        differs |= not abs(original_value - repeated_value) < TOLERANCE
    verdict = "The predictions DIFFER." if differs else "The predictions match."
    if not lines:
        verdict = "It ran again, but this task writes no predictions to compare."
    lines += _list_environment_changes(record, outcome)
    heading = f"Repeated {record['description']} ({record.get('corpus', record['task'])}) without the cache."
    write_text(run_directory / SUMMARY_FILE, "\n".join([heading, *(f"  {line}" for line in lines), verdict]))
    corpus_fields = {key: outcome[key] for key in ("corpus", "data") if key in outcome}
    return corpus_fields | {"name": f"repeat of {original.name}", "repeats": original.key, "differs": differs}


def _find_original_run(input_path: str | None) -> Run:
    if not input_path:
        raise InputError("task=repeat requires input=, the directory of the run to repeat.")
    path = Path(input_path).expanduser().absolute()
    runs = list(find_runs(path.parent if path.is_file() else path))
    if len(runs) > 1:
        raise InputError(f"{path} holds {len(runs)} runs. Choose one sweep or run, such as {runs[0].directory}")
    if not (runs and runs[0].is_finished):
        raise InputError(f"{path} holds no finished run. Give the directory that has its result.json.")
    if runs[0].record["task"] == "repeat":
        raise InputError(f"{path} is itself a repeat. Give the original run, {runs[0].record['repeats']}.")
    return runs[0]


def _list_environment_changes(record: dict[str, Any], outcome: dict[str, Any]) -> list[str]:
    """List the changes of libraries and data that may explain a difference."""
    changes = [
        f"{name} was {record['versions'][name]} and is {version}"
        for name, version in get_library_versions(record["config"]).items()
        if record["versions"].get(name, version) != version
    ]
    for name, path in find_user_sources(record["config"]).items():
        if record.get("sources", {}).get(name) not in (None, compute_file_digest(path)):
            changes.append(f"{name} has changed; the run's {SOURCE_DIRECTORY}/ has the original")
    if record.get("folds") != outcome.get("folds"):
        changes.append("the data, labels or folds have changed")
    return changes
