import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.grading.classroom import build_notebook
from tutor.grading.execution import limits
from tutor.grading.submissions.notebook import UnreadableNotebookError, parse_notebook

CELLS = [
    {"cell_type": "markdown", "source": "Café"},
    {"cell_type": "code", "source": ["a = 'é'\n", "b = 2"]},
    {"cell_type": "code", "source": []},
    {"cell_type": "raw", "source": "c"},
]
TEXT = json.dumps({"cells": CELLS}, indent=1, ensure_ascii=False)
VERSION_3 = [CELLS[0], {"cell_type": "code", "input": CELLS[1]["source"]}]


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        json.dumps({"nbformat": 3, "worksheets": [{"cells": VERSION_3}]}).encode(),
    ],
    ids=["plain", "BOM", "UTF-16", "CRLF", "nbformat 3"],
)
def test_code_is_read_however_it_was_saved(content):
    assert parse_notebook(content).cells[1].source == "a = 'é'\nb = 2"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b" \n", "empty"),
        (b"<!DOCTYPE html>", "web page"),
        (b"print('hello')", "not a notebook"),
        (TEXT.encode("cp1252"), "not UTF-8"),
        (b'{"name": "Ana"}', "JSON, but not a notebook"),
        (b"[" * 100_000, "not a notebook"),
        (b'{\n<<<<<<< HEAD\n"cells": []}', "Git conflict"),
        (TEXT.replace('"raw"', "raw").encode(), "damaged at line 19"),
        (build_notebook(" "), "no code"),
        (build_notebook(*["1"] * (limits.MAX_CELLS + 1)), "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_notebook_says_what_it_is(content, expected):
    with pytest.raises(UnreadableNotebookError, match=expected):
        parse_notebook(content)


def test_a_file_cut_at_any_byte_is_reported_as_truncated():
    content = TEXT.encode()
    for length in range(1, len(content)):
        with pytest.raises(UnreadableNotebookError, match="truncated"):
            parse_notebook(content[:length])


KEYS = st.sampled_from(["cells", "worksheets", "cell_type", "source", "input"])
LEAVES = st.none() | st.integers() | st.sampled_from(["code", "x = 1", "\ud800"])
JSON_VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=10
)


@given(JSON_VALUES)
def test_any_json_is_parsed_or_refused(value):
    for data in (value, {"cells": [value]}, {"cells": [{"cell_type": "code", "source": value}]}):
        with suppress(UnreadableNotebookError):
            assert parse_notebook(json.dumps(data).encode()).code.encode().strip()


@given(JSON_VALUES, st.text(min_size=1).filter(str.strip))
def test_code_is_returned_whatever_the_other_fields_hold(value, source):
    fields = dict.fromkeys(("id", "metadata", "outputs", "attachments", "execution_count"), value)
    cell = {"cell_type": "code", "source": source} | fields
    content = json.dumps({"cells": [cell], "metadata": value, "nbformat": value}).encode()
    assert parse_notebook(content).code == source
