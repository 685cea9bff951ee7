"""Each test changes a small lesson, a notebook of it, or both, and runs the reconciled cells."""

import json
import random
from dataclasses import replace
from itertools import count

import pytest

from tutor.course.baseline import load_baseline
from tutor.course.catalog import Course
from tutor.course.cells import NotebookCell
from tutor.course.distribution.reconcile import reconcile_notebook
from tutor.course.level import Level
from tutor.course.manifest import (
    add_to_history,
    build_manifest,
    compute_notebook_digest,
)

STARTER = "# exercise: bill\ndef get_bill(count):\n    return 0"
SOLUTION = "# exercise: bill\ndef get_bill(count):\n    return floor(add_tax(count * PRICE))"
LESSON = [
    ("cell-1", "# The bill\n\nRun each cell in order."),
    ("cell-2", "from math import floor\n\nresults = {}"),
    ("cell-3", "PRICE = 20"),
    ("cell-4", "def add_tax(amount):\n    return amount + 1"),
    ("answer-bill", STARTER),
    ("check-bill", "results['bill'] = get_bill(2)"),
    ("cell-6", "Why is tax added last?"),
    ("answer-why", "<!-- exercise: why -->\n*Your answer.*"),
    ("cell-7", "That is the end of the level."),
]
MARKDOWN_IDS = {"cell-1", "cell-6", "answer-why", "cell-7"}


@pytest.fixture
def release(tmp_path):
    """Return a function that writes a release of LESSON with text replaced."""
    numbers = count()

    def release(replacements=None, *, lesson=LESSON, after=None):
        cells = [
            {
                "id": cell_id,
                "cell_type": "markdown" if cell_id in MARKDOWN_IDS else "code",
                "source": source,
            }
            for cell_id, source in lesson
        ]
        exercises = {
            name: {"kind": kind, "answer": answer, "starter": "", "imports": [], "cases": {}}
            for name, kind, answer in [("bill", "function", "get_bill"), ("why", "written", "")]
        }
        text = json.dumps({"version": 2, "fingerprint": "", "cells": cells, "exercises": exercises})
        for old, new in (replacements or {}).items():
            assert old in text
            text = text.replace(old, new)
        (directory := tmp_path / str(next(numbers))).mkdir()
        (directory / "built.json").write_text(text)
        (directory / "level.toml").write_text('slug = "s"\nnotebook = "n"\ntitle = "t"')
        level = Level(directory)
        if after:
            add_to_history(level, build_manifest(after))
        return level

    return release


def edit_notebook(level, edits):
    """`edits` maps a cell's id to None, to its new source, or to that and further cells."""
    cells = []
    for cell in load_baseline(level).cells:
        edit = edits.get(cell.id, cell.source)
        sources = [edit] if isinstance(edit, str) else edit or []
        cells += [
            replace(cell, source=source, id=f"new-{len(cells)}-{index}" if index else cell.id)
            for index, source in enumerate(sources)
        ]
    return cells


def reconcile(old, new, edits, metadata="kept"):
    cells = edit_notebook(old, edits)
    built = compute_notebook_digest(cell.source for cell in load_baseline(old).cells)
    stored = {"kept": build_manifest(old).to_json(), "0.1.0": {"built": built}}.get(metadata)
    if metadata == "lost":
        cells = [replace(cell, id="") for cell in cells]
    result = reconcile_notebook(new, cells, stored)
    assert len({cell.id for cell in result.cells}) == len(result.cells)
    return result


def run_cells(result):
    namespace = {}
    for cell in result.cells:
        if cell.cell_type == "code":
            exec(cell.source, namespace)
    return namespace


def list_changes(result):
    return [change.kind for change in result.changes if change.cell_type == "code"]


each_metadata = pytest.mark.parametrize("metadata", ["kept", "lost", "0.1.0"])


@each_metadata
def test_current_notebook_is_unchanged(release, metadata):
    level = release()
    result = reconcile(level, level, {"answer-bill": SOLUTION}, metadata)
    assert [cell.index for cell in result.cells] == list(range(len(LESSON)))
    assert (result.is_current, result.changes, result.uncertainties) == (True, [], {})
    assert [cell.source for cell in result.answer_cells["bill"]] == [SOLUTION]
    assert result.answer_cells["why"] == ()


@each_metadata
@pytest.mark.parametrize(
    "edits",
    [
        {"cell-2": None},
        {"cell-1": None, "cell-2": None, "cell-3": None, "cell-4": None, "check-bill": None},
        {"cell-2": ""},
        {"cell-2": "results = {}"},
        {"cell-4": "print('scratch')"},
        {"check-bill": "print('scratch')"},
    ],
)
def test_missing_provided_code_is_restored(release, metadata, edits):
    level = release()
    result = reconcile(level, level, {"answer-bill": SOLUTION} | edits, metadata)
    assert run_cells(result)["results"] == {"bill": 41}
    assert set(list_changes(result)) == {"restored"}
    assert result.is_current


@each_metadata
@pytest.mark.parametrize(
    ("edits", "bill"),
    [
        ({"cell-3": ["PRICE = 20", SOLUTION.partition("\n")[2]], "answer-bill": None}, 41),
        (
            {
                "cell-3": "PRICE = 20\ndef add_tax(x): return x + 5",
                "cell-4": None,
                "answer-bill": SOLUTION,
            },
            45,
        ),
        ({"cell-3": "PRICE = 30", "answer-bill": SOLUTION}, 61),
    ],
)
def test_restored_cell_never_overrides_the_students_code(release, metadata, edits, bill):
    level = release()
    assert run_cells(reconcile(level, level, edits, metadata))["results"] == {"bill": bill}


@each_metadata
@pytest.mark.parametrize(
    ("replacements", "bill"),
    [({"PRICE = 20": "PRICE = 25"}, 51), ({"amount + 1": "amount * 2"}, 80)],
)
def test_unchanged_cell_and_its_copies_are_updated(release, metadata, replacements, bill):
    old = release()
    new = release(replacements, after=old if metadata == "lost" else None)
    edits = {"answer-bill": SOLUTION, "cell-4": [LESSON[3][1], "PRICE = 20\r\n", LESSON[3][1]]}
    result = reconcile(old, new, edits, metadata)
    assert run_cells(result)["results"] == {"bill": bill}
    assert (list_changes(result), result.is_current, result.uncertainties) == (
        ["updated"],
        False,
        {},
    )


def test_cell_ids_may_shift_between_releases(release):
    old = release()
    shifted = [("cell-3", "FEE = 2"), ("cell-4", "PRICE = 25"), ("cell-5", LESSON[3][1])]
    new = release(lesson=[*LESSON[:2], *shifted, *LESSON[4:]])
    result = reconcile(old, new, {"answer-bill": SOLUTION})
    assert [cell.id for cell in result.cells] == list(build_manifest(new).cells)
    assert run_cells(result)["results"] == {"bill": 51}


@each_metadata
def test_untouched_old_starter_becomes_the_new_starter(release, metadata):
    old = release()
    new = release({"return 0": "return -1"}, after=old if metadata == "lost" else None)
    result = reconcile(old, new, {}, metadata)
    assert run_cells(result)["results"] == {"bill": -1}
    assert (result.answer_cells["bill"], result.uncertainties) == ((), {})


def test_answer_to_a_changed_starter_is_kept_and_uncertain(release):
    old, new = release(), release({"return 0": "return -1"})
    result = reconcile(old, new, {"answer-bill": SOLUTION})
    assert run_cells(result)["results"] == {"bill": 41}
    assert build_manifest(old).release_id in result.get_uncertainty("bill")
    assert result.get_uncertainty("why") is None
    assert any("return -1" in cell.source for cell in result.cells if cell.cell_type == "markdown")


@pytest.mark.parametrize("metadata", ["kept", "lost"])
@pytest.mark.parametrize("answer", [SOLUTION, [STARTER, "get_bill = lambda count: 41"]])
def test_renamed_answer_is_found(release, metadata, answer):
    old = release()
    result = reconcile(
        old, release({"get_bill": "total"}, after=old), {"answer-bill": answer}, metadata
    )
    assert run_cells(result)["results"] == {"bill": 41}
    assert "renamed" in list_changes(result)


def test_removed_helper_stays_while_the_answer_uses_it(release):
    old, new = release(), release({"add_tax": "apply_tax"})
    assert run_cells(reconcile(old, new, {"answer-bill": SOLUTION}))["results"] == {"bill": 41}
    assert "add_tax" not in run_cells(reconcile(old, new, {}))


@pytest.mark.parametrize("edit", ["PRICE = 20  # cents", ["PRICE = 20", "PRICE = 20  # cents"]])
def test_cell_changed_by_both_is_kept_and_uncertain(release, edit):
    old, new = release(), release({"PRICE = 20": "PRICE = 25"})
    result = reconcile(old, new, {"cell-3": edit, "answer-bill": SOLUTION})
    sources = [cell.source for cell in result.cells if cell.source.startswith("PRICE")]
    assert sources == ["PRICE = 25", "PRICE = 20  # cents"]
    assert "PRICE = 25" in result.get_uncertainty("bill")


def test_new_exercise_is_uncertain(release):
    old = release({'"bill"': '"other"', "-bill": "-other", ": bill": ": other", "get_bill": "f"})
    assert "no exercise 'bill'" in reconcile(old, release(), {}).get_uncertainty("bill")


@pytest.mark.parametrize("metadata", ["0.1.0", "lost"])
def test_unidentified_release_is_uncertain(release, metadata):
    old, new = release(), release({"PRICE = 20": "PRICE = 25", "return 0": "return -1"})
    result = reconcile(old, new, {"answer-bill": SOLUTION}, metadata)
    assert "release" in result.get_uncertainty("bill")
    assert {SOLUTION, "PRICE = 20"} <= {cell.source for cell in result.cells}


@each_metadata
@pytest.mark.parametrize(
    ("edits", "answer"),
    [
        (
            {"answer-why": "<!-- exercise: why -->\nRounding."},
            ["<!-- exercise: why -->\nRounding."],
        ),
        ({"answer-why": ["Rounding.", "And the law."]}, ["Rounding.", "And the law."]),
        ({"answer-why": [LESSON[7][1], "Rounding."], "cell-1": "My notes"}, ["Rounding."]),
        ({"cell-6": "Why is tax added last? Rounding."}, ["Why is tax added last? Rounding."]),
        ({"cell-7": [LESSON[8][1], "Rounding."]}, ["Rounding."]),
        ({"answer-why": None}, []),
    ],
)
def test_written_answer_is_found(release, metadata, edits, answer):
    level = release()
    result = reconcile(level, level, edits, metadata)
    assert [cell.source for cell in result.answer_cells["why"]] == answer


@pytest.mark.parametrize("metadata", [3, {"cells": {"a": []}, "answers": {}}, {"built": None}])
def test_malformed_metadata_is_ignored(release, metadata):
    level = release()
    assert reconcile_notebook(level, edit_notebook(level, {}), metadata).changes == []


@pytest.mark.parametrize("level", Course().levels, ids=lambda level: level.slug)
def test_random_edits_lose_no_student_cell_and_no_provided_cell(level):
    generator, provided = random.Random(level.slug), load_baseline(level).cells
    for _ in range(10):
        cells, own_sources = list(provided), set()
        for number in range(generator.randrange(8)):
            cell = cells.pop(generator.randrange(len(cells)))
            action = generator.choice(["delete", "move", "copy", "write"])
            if action == "write":
                cells.append(cell)
                cell = NotebookCell("code", f"own_{number} = {number}")
                own_sources.add(cell.source)
            for _ in range({"delete": 0, "copy": 2}.get(action, 1)):
                cells.insert(generator.randrange(len(cells)), cell)
        metadata = generator.choice([None, build_manifest(level).to_json()])
        result = reconcile_notebook(level, cells, metadata)
        sources = {cell.source for cell in result.cells}
        assert sources == own_sources | {cell.source for cell in provided}
        assert result.uncertainties == {}
        assert reconcile_notebook(level, result.cells, metadata).changes == []
