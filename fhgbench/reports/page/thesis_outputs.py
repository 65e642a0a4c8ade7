"""The thesis's tables and figures in the report: outputs of task=table, and placeholders for missing ones."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from fhgbench.records.run_directory import Run
from fhgbench.reports.table import Table, parse_published_values

_MARKDOWN_PARSER = MarkdownIt("js-default")  # this preset parses tables and escapes HTML
_UNNUMBERED_CHAPTER = 99  # sorts outputs without a number last


@dataclass(frozen=True)
class ThesisOutput:
    """A table or figure as HTML. `subtitle` is the corpus name, or the command that generates a missing output."""

    number: str
    title: Markup
    body: Markup
    subtitle: str
    image_uri: str = ""
    error: str = ""


def collect_thesis_outputs(
    runs: Sequence[Run], specs: Sequence[Mapping[str, Any]]
) -> tuple[list[ThesisOutput], list[ThesisOutput]]:
    """Return the outputs and errors of the table `runs`, and a placeholder for each of `specs` without an output."""
    outputs = []
    for run in runs:
        if run.is_finished:
            outputs += [_load_output(run, path) for path in sorted(run.directory.glob("[!.]*.md"))]
    outputs += [_make_error_output(run) for run in runs if not run.is_finished]
    # A table and a figure can have the same number.
    generated_keys = {(output.number, bool(output.image_uri)) for output in outputs if not output.error}
    placeholders = [
        _make_placeholder(spec) for spec in specs if (spec["number"], spec["is_figure"]) not in generated_keys
    ]
    return sorted(outputs, key=_get_sort_key), sorted(placeholders, key=_get_sort_key)


def encode_data_uri(image_path: Path) -> str:
    """Encode a PNG file as a data URI."""
    return "data:image/png;base64," + b64encode(image_path.read_bytes()).decode()


def _render_markdown(markdown: str) -> tuple[Markup, Markup]:
    """Render the first line as a title, and the remainder as a body."""
    title, _, body = markdown.partition("\n")
    return Markup(_MARKDOWN_PARSER.renderInline(title.lstrip("# "))), Markup(_MARKDOWN_PARSER.render(body))


def _load_output(run: Run, markdown_path: Path) -> ThesisOutput:
    title, body = _render_markdown(markdown_path.read_text(encoding="utf-8"))
    image_path = markdown_path.with_suffix(".png")
    image_uri = encode_data_uri(image_path) if image_path.exists() else ""
    return ThesisOutput(markdown_path.stem, title, body, run.record.get("corpus", ""), image_uri)


def _make_error_output(run: Run) -> ThesisOutput:
    number, title = run.settings.get("table.number", ""), run.settings.get("table.title", run.name)
    corpus_name = run.record["choices"].get("dataset", "")
    return ThesisOutput(number, Markup.escape(f"{number} {title}"), Markup(), corpus_name, error=run.record["error"])


def _make_placeholder(spec: Mapping[str, Any]) -> ThesisOutput:
    output_type, number = "figure" if spec["is_figure"] else "table", spec["number"]
    title = f"{output_type.capitalize()} {number}: {spec['title']}" if number[0].isdigit() else spec["title"]
    published = parse_published_values(spec.get("thesis"))
    body = Markup()
    if not published.empty:
        table = Table(title, measured=published * float("nan"), published=published)
        _, body = _render_markdown(table.to_markdown())
    return ThesisOutput(number, Markup.escape(title), body, f"make {output_type}-{number}")


def _get_sort_key(output: ThesisOutput) -> tuple[Any, ...]:
    components = [int(digits) for digits in re.findall(r"\d+", output.number)]
    return components or [_UNNUMBERED_CHAPTER], output.title, output.subtitle
