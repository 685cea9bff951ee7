"""The exercise in docs/langgraph.md, as an instructor would copy it."""

import re
from pathlib import Path

import pytest

from tutor.course.authoring.scaffold import create_course
from tutor.course.authoring.verify import verify_level
from tutor.course.baseline import load_baseline
from tutor.course.level import Level

GUIDE = Path(__file__).parents[3] / "docs" / "langgraph.md"
FILE = re.compile(r"^`(\w+\.py)`[^\n]*:\n\n```py\n(.*?)^```", re.M | re.S)


@pytest.mark.kernel
def test_the_guides_exercise_passes_its_self_tests(tmp_path):
    create_course(tmp_path)
    directory = tmp_path / "routing"
    for name in ("lesson.md", "hidden.py"):
        (directory / name).unlink()
    for name, text in FILE.findall(GUIDE.read_text(encoding="utf-8")):
        (directory / name).write_text(text, encoding="utf-8")
    level = Level(directory)
    assert verify_level(level) == []
    assert load_baseline(level).max_score == 2
