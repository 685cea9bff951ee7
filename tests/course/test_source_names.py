import pytest

from tutor.course.source_names import find_defined_names


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("lazy from mine import help_desk", {"help_desk"}),
        ("import os.path, numpy as np  # both", {"os", "np"}),
        ("from tutor import (\n    END,\n    START as S,\n)\nx", {"END", "S"}),
        ("%time 1\nasync def run(): ...\nclass A:\n    inner = 1", {"run", "A"}),
        ("a, b = 1, 2\nlimit: int = 3\nc == 4\nprint(d=5)", {"a", "b", "limit"}),
    ],
)
def test_top_level_bindings_are_found(source, names):
    assert find_defined_names(source) == names
