import sys

import pytest

from tests.evaluation.graphs import accept_all, build_graph, create_examples
from tutor import evaluate


@pytest.mark.parametrize(("is_terminal", "progress"), [(True, True), (True, False), (False, True)])
def test_only_a_terminal_gets_the_bar(is_terminal, progress, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("TUTOR_HEADLESS", raising=False)
    evaluate(build_graph(), create_examples(1, 2, 3), [accept_all], progress=progress)
    output, errors = capsys.readouterr()
    assert output == ""
    assert "3/3" in errors if is_terminal and progress else errors == ""
