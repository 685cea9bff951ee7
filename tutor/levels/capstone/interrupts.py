"""Runs and reads graphs that interrupt themselves with `pause`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from tutor.course import Outcome, graph_from, run_and_resume
from tutor.trace.diff import apply_changes
from tutor.trace.format import State
from tutor.trace.trace import Trace


def run_with_edits(answer: Any, case_input: Mapping[str, Any]) -> Outcome:
    """Start from "state", and resume each pause with the next of "edits"."""
    build = partial(graph_from, answer, *case_input.get("arguments", ()))
    return Outcome([*run_and_resume(build, case_input["state"], case_input["edits"])])


def get_latest_state(run: Trace) -> State:
    """Return the last state. For a run that is paused in a subgraph, it is the subgraph's."""
    state, steps = run.state, run.data["steps"]
    while steps and steps[-1].get("unfinished"):
        inner = next((v["inner"] for v in steps[-1]["visits"] if "inner" in v), None)
        if inner is None:
            break
        state, steps = apply_changes(state, inner["changes"]), inner["steps"]
        for step in steps:
            state = apply_changes(state, step["changes"])
    return state
