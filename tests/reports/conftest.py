import pytest

from tests.reports.factory import RunFactory


@pytest.fixture
def run_factory(tmp_path):
    return RunFactory(tmp_path / "runs")
