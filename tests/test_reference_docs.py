"""The generated reference pages match the source."""

import pytest

from docs.generate_reference import DOCS, GENERATORS, collect_keys


@pytest.mark.parametrize("page_name", GENERATORS)
def test_page_is_current(page_name):
    assert (DOCS / page_name).read_text("utf-8") == GENERATORS[page_name](), "Run make docs."


def test_every_config_key_has_a_description():
    rows = [row for choices in collect_keys().values() for rows in choices.values() for row in rows]
    assert {"seed", "classifier.n_states", "detector.window", "dataset.path"} <= {name for name, _, _ in rows}
    assert [name for name, _, description in rows if not description] == []
