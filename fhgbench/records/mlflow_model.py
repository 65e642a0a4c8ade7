"""A saved recogniser in MLflow's model format, which is logged with the other files of its run."""

from pathlib import Path

from fhgbench.records.store import import_mlflow

MODEL_DIRECTORY = "model"
LOADER_MODULE = "fhgbench.tasks.predict"


def write_mlflow_model(run_directory: Path, recogniser_path: Path, source_directory: Path) -> None:
    """Write the directory that ``mlflow.pyfunc.load_model("runs:/<run id>/model")`` loads. It has no pickle."""
    import_mlflow().pyfunc.save_model(
        str(run_directory / MODEL_DIRECTORY),
        loader_module=LOADER_MODULE,
        data_path=str(recogniser_path),
        code_paths=[str(path) for path in source_directory.glob("*")] or None,
        pip_requirements=[],  # fhgbench is installed from its source, and a package of that name may be another's
    )
