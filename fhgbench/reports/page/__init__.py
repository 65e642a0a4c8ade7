"""The HTML report: a self-contained file without scripts or network requests."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fhgbench.records.run_directory import CONFUSION_FILE, Run
from fhgbench.reports.columns import INTERVAL_HEADING, METRIC_HEADINGS
from fhgbench.reports.drawing import Drawing
from fhgbench.reports.methods import get_method_name
from fhgbench.reports.page.thesis_outputs import collect_thesis_outputs, encode_data_uri
from fhgbench.reports.section import Panels, Section

GENERATOR_TAG = '<meta name="generator" content="fhgbench">'
MAX_EXPANDED_SECTIONS = 4


def render_report(
    summaries: Mapping[str, Panels],
    sections: Sequence[Section],
    unranked_runs: Sequence[Run],
    table_specs: Sequence[Mapping[str, Any]],
) -> str:
    """Render the HTML report.

    Parameters
    ----------
    summaries : mapping of str to Panels
        The comparisons across corpora and the learning curves, by heading.
    sections : sequence of Section
        One per leaderboard. The first few are expanded, except for the points of a learning curve.
    unranked_runs : sequence of Run
        Runs that are on no leaderboard, including those of ``task=table``.
    table_specs : sequence of mapping
        The ``table`` node of every config in ``conf/table``, with an additional boolean ``is_figure``.

    Returns
    -------
    html : str
    """
    environment = Environment(
        loader=PackageLoader(__name__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["drawing"] = lambda panel: isinstance(panel, Drawing)
    environment.filters |= {"method_name": get_method_name, "load_images": _load_images}
    environment.globals |= {"metric_headings": METRIC_HEADINGS.values(), "interval_heading": INTERVAL_HEADING}
    table_runs = [run for run in unranked_runs if run.record["task"] == "table"]
    generated_outputs, missing_outputs = collect_thesis_outputs(table_runs, table_specs)
    return environment.get_template("report.html").render(
        generator_tag=GENERATOR_TAG,
        timestamp=datetime.now(),
        summaries=summaries,
        sections=sections,
        max_expanded_sections=MAX_EXPANDED_SECTIONS,
        generated_outputs=generated_outputs,
        missing_outputs=missing_outputs,
        other_runs=[run for run in unranked_runs if run.record["task"] != "table"],
    )


def _load_images(section: Section) -> dict[str, str]:
    """Return the best run's PNG files as data URIs, by file name, without a duplicate confusion matrix."""
    paths = sorted(section.leaderboard.ranked_methods[0].runs[0].directory.glob("[!.]*.png"))
    if "confusion-1" in section.detail_panels:
        paths = [path for path in paths if path.name != CONFUSION_FILE]
    return {path.name: encode_data_uri(path) for path in paths}
