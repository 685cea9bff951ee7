import pytest
from langgraph.pregel._loop import PregelLoop

import tutor
from tests.trace.langgraph.graphs import EMPTY, create_builder
from tutor.trace.langgraph import internals


@pytest.mark.parametrize(("cls", "name"), [entry[:2] for entry in internals.PATCHED_METHODS])
def test_langgraph_still_has_the_patched_method(cls, name):
    assert name in vars(cls), f"LangGraph no longer defines {cls.__name__}.{name}"


def test_a_missing_method_gives_a_clear_error(monkeypatch):
    monkeypatch.delattr(PregelLoop, "tick")
    with pytest.raises(tutor.ConfigError, match=r"has no PregelLoop\.tick"):
        internals.install_patches()


def test_a_run_that_is_not_recorded_is_unaffected():
    graph = create_builder("START>a a>b").compile()
    trace = tutor.record(graph, EMPTY)
    assert graph.invoke(EMPTY) == {"log": ["a", "b"]}
    assert trace.path == ["a", "b"]
