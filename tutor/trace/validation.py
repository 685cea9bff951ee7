"""Validating trace data that comes from a file or another process."""

from functools import cache

lazy from pydantic import TypeAdapter  # slow to import, and a learner's kernel never needs it

from tutor.trace.diff import apply_changes
from tutor.trace.format import RunData, State, TraceData
from tutor.trace.prompts import validate_prompts
from tutor.trace.replay import replay_states, walk_visits


def validate_trace(untrusted: object) -> TraceData:
    """Return a copy that has the format's types and whose references and changes all resolve."""
    data = _get_type_adapter().validate_python(untrusted, strict=True)
    _validate_run(data, data["input"])
    prompts = data.get("prompts", [])
    validate_prompts(prompts)
    for _, visit in walk_visits(data):
        for call in visit.get("model_calls", ()):
            if call["prompt"] not in range(len(prompts)):
                raise ValueError(f"a model call refers to prompt {call['prompt']}, which is absent")
    return data


@cache
def _get_type_adapter() -> TypeAdapter[TraceData]:
    return TypeAdapter(TraceData)


def _validate_run(run: RunData, input_state: State) -> None:
    steps = run["steps"]
    for edge in run["entry"] + [edge for step in steps for edge in step["arrows"]]:
        if len(edge) != 2:
            raise ValueError(f"the edge {edge} is not a [source, target] pair")
    for edit in run.get("edits", ()):
        if edit["step"] not in range(len(steps) + 1):
            raise ValueError(f"an edit follows step {edit['step']}, which is absent")
    for index, (_, state) in enumerate(replay_states(run, input_state)):
        for visit in steps[index]["visits"] if index < len(steps) else ():
            if inner := visit.get("inner"):
                _validate_run(inner, apply_changes(state, inner["changes"]))
            for nested in visit.get("runs", ()):
                _validate_run(nested, nested["input"])
