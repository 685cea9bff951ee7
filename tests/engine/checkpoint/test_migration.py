import json
import shutil
from dataclasses import replace

import pytest

from tests.engine.checkpoint.version_1 import DATABASE, THREADS, Meal, build_graph
from tutor import GraphConfig, SqliteCheckpointer

EXPECTED = Meal(("plan", "plan", "soup", "pie", "ok", "serve"), price=12)
NEXT_NODES = {
    "before": ["serve", "approval"],
    "after": ["again"],
    "in a loop": ["plan"],
    "in a subgraph": ["serve", "approval"],
    "failed": ["again"],
}


def approve(meal):
    return replace(meal, approved=True)


@pytest.fixture(params=THREADS)
def config(request, tmp_path):
    store = SqliteCheckpointer(shutil.copy(DATABASE, tmp_path))
    return GraphConfig(thread_id=request.param, checkpointer=store)


def test_a_version_1_thread_resumes_and_keeps_its_history(config):
    graph, records = build_graph(), config.checkpointer.read(config.thread_id)
    assert {json.loads(text)["version"] for text in records} == {1}
    history = graph.history(config)
    assert (len(history), history[-1].next_nodes) == (len(records), NEXT_NODES[config.thread_id])
    assert replace(graph.resume(config, approve).state, approved=False) == EXPECTED
    assert graph.history(config)[: len(history)] == history


def test_a_version_1_thread_forks_at_every_checkpoint(config):
    graph = build_graph()
    for at in [0, 1, *graph.history(config)]:
        state = graph.resume(graph.fork(config, at, approve)).state
        assert replace(state, approved=False) == EXPECTED
