from types import SimpleNamespace

import pytest

from tests.grading.classroom import build_notebook
from tutor.grading.submissions.level_detection import detect_level
from tutor.grading.submissions.notebook import parse_notebook


def create_level(slug, **answers):
    exercises = [SimpleNamespace(name=name, answer=answer) for name, answer in answers.items()]
    return SimpleNamespace(slug=slug, exercises=exercises)


LEVELS = [
    create_level("line", sign="desk", mend="mended"),
    create_level("loops", stop="desk", count="counter"),
]


@pytest.mark.parametrize(
    ("code", "slug"),
    [
        ("level = tutor.level( 'loops' )", "loops"),
        ("# tutor.level('line')\nlevel = tutor.level('loops')", "loops"),
        ("tutor.level('line')\ntutor.level('loops')\n# exercise: stop", "loops"),
        ("level.check('sign')", "line"),
        ("logger.level('INFO')\n# exercise: sign", "line"),
        ("def desk(): ...\ncounter = 1", "loops"),
        ("def desk(): ...", None),
        ("tutor.level('poems')\n# exercise: sign", None),
        ("# exercise: sign\n# exercise: stop", None),
        ("print('hello')", None),
    ],
)
def test_the_level_is_detected_from_the_code(code, slug):
    level = detect_level(parse_notebook(build_notebook(code)), LEVELS)
    assert (level and level.slug) == slug


def test_metadata_decides_only_when_the_code_does_not():
    tag = {"tutor": {"level": "loops"}}
    assert (
        detect_level(parse_notebook(build_notebook("def desk(): ...", metadata=tag)), LEVELS).slug
        == "loops"
    )
    assert (
        detect_level(parse_notebook(build_notebook("# exercise: sign", metadata=tag)), LEVELS).slug
        == "line"
    )
