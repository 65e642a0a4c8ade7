"""The keys of ``key=value`` overrides, on the command line and in stored runs."""

TEST_DATASET_OPTIONS = "test_dataset_options"
EXPERIMENT_NAME = "experiment_name"


def get_override_key(override: str) -> str:
    """Return the key of an override, with its prefix."""
    return override.partition("=")[0]


def get_root_key(override: str) -> str:
    """Return the top-level key that an override changes."""
    key = get_override_key(override).rpartition("@")[2].lstrip("+~").split(".")[0]
    return {TEST_DATASET_OPTIONS: "test_dataset", EXPERIMENT_NAME: "experiment"}.get(key, key)
