"""A ready-made trial and judge, and helpers for writing others."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, is_dataclass, replace
from functools import partial
from itertools import zip_longest
from numbers import Number
from typing import Any

from tutor._core.annotations import get_signature, resolve_alias
from tutor.course.errors import UnfitAnswer
from tutor.course.exercise import Case, Outcome, Trial, Wrong
from tutor.engine.checkpoint.stores import MemoryCheckpointer
from tutor.engine.config import GraphConfig
from tutor.engine.graph.compiled import CompiledGraph
from tutor.engine.graph.handles import format_node_name
from tutor.trace.recorder import record
from tutor.trace.snapshot import snapshot_value
from tutor.trace.topology import get_topology
from tutor.trace.trace import Trace


def call(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """Call the learner's function, or raise UnfitAnswer if it does not accept `arguments`."""
    if not callable(function):
        raise UnfitAnswer(
            f"The answer must be a function, and it is {function!r:.80}. Define it with `def`."
        )
    try:
        signature = get_signature(function)
    except Exception:  # a built-in, or an annotation such as "Ticket" | None
        return function(*arguments, **keywords)
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        name = getattr(function, "__name__", "answer")
        argument_text = ", ".join(
            [*map(repr, arguments), *(f"{k}={v!r}" for k, v in keywords.items())]
        )
        raise UnfitAnswer(
            f"The check calls `{name}({argument_text:.80})`, and your function does not take "
            f"that ({error}). Keep the `def` line as the starter had it."
        ) from None
    return function(*arguments, **keywords)


def graph_from(answer: Any, *arguments: Any) -> Any:
    """Return the compiled graph that `answer` is, or that it builds from `arguments`."""
    graph = call(answer, *arguments) if callable(answer) or arguments else answer
    if graph is None and callable(answer):
        raise UnfitAnswer("Your function returns nothing. End it with `return graph.compile()`.")
    if not isinstance(graph, CompiledGraph):
        get_topology(graph)  # raises for anything but a compiled graph of LangGraph
    return graph


def state_for(graph: Any, values: Mapping[str, Any]) -> Any:
    """Return the graph's input, built from the learner's state class, which may add fields."""
    state_type: Any = getattr(graph, "state_type", None)
    if not is_dataclass(state_type):
        return dict(values)  # LangGraph takes a dict
    class_name = getattr(state_type, "__name__", "")
    declared = {f.name: f for f in fields(state_type)}
    for name in values.keys() - declared.keys():
        raise UnfitAnswer(f"The check needs a field named `{name}` in your {class_name}.")
    for name, f in declared.items():
        if f.init and name not in values and f.default is f.default_factory is MISSING:
            raise UnfitAnswer(
                f"The check cannot create a {class_name}, because it has no value for the field "
                f"`{name}`. If {class_name} is the class that belongs in `StateGraph(...)`, give "
                "that field a default."
            )
    arguments = dict(values)
    for name, value in values.items():
        if isinstance(value, list) and "tuple" in str(resolve_alias(declared[name].type)).lower():
            arguments[name] = tuple(value)  # JSON has no tuples
    return state_type(**arguments)  # type: ignore[operator]


def run_graph(*parameters: str, max_iterations: int = GraphConfig.max_iterations) -> Trial:
    """Return a trial that runs the answer once. A case's input holds the fields of the state.

    The keys named in `parameters` are passed instead to the function that builds the graph.
    """

    def run_once(answer: Any, case_input: Mapping[str, Any]) -> Trace:
        graph = graph_from(answer, *(case_input[name] for name in parameters))
        state = state_for(graph, {k: v for k, v in case_input.items() if k not in parameters})
        return record(graph, state, GraphConfig(max_iterations=max_iterations))

    return run_once


def run_and_resume(
    build: Callable[[], Any], values: Mapping[str, Any], edits: Iterable[Mapping[str, Any]]
) -> Iterator[Trace]:
    """Yield a checkpointed run, then its resume at each pause, with the next of `edits` applied.

    Each resume gets a newly built graph, as it would in another process.
    """
    config = GraphConfig(thread_id="check", checkpointer=MemoryCheckpointer(), max_iterations=100)
    graph = build()
    yield (run := record(graph, state_for(graph, values), config))
    for edit in edits:
        if run.ending["kind"] == "paused":
            yield (run := record(build(), None, config, update=partial(replace, **edit)))


@dataclass(frozen=True, kw_only=True)
class Expect:
    """What `as_expected` requires of the last run. An omitted attribute is not checked."""

    path: Sequence[str] | None = None  # every node that runs, in order
    visits: Mapping[str, int] = field(default_factory=dict)  # how often some nodes run
    fields: Mapping[str, Any] = field(default_factory=dict)  # values in the last state
    contains: Mapping[str, str] = field(default_factory=dict)  # substrings, ignoring case
    ending: str = "finished"  # or "paused"

    def __post_init__(self) -> None:
        if isinstance(self.path, str):
            raise TypeError(f"a path is a list, even of one node: path=[{self.path!r}]")


def as_expected(case: Case, outcome: Outcome) -> Wrong | None:
    """A judge for cases whose `expect` is an Expect."""
    expect: Expect = case.expect
    run = outcome.run
    if expect.path is not None and (wrong := _compare_path(run, expect.path)):
        return wrong
    for node, count in expect.visits.items():
        steps = steps_of(run, node)
        if len(steps) != count:
            message = (
                f"{format_node_name(node)} ran {_format_times(len(steps))}, and should run "
                f"{_format_times(count)}."
            )
            return Wrong(message, steps[count] if len(steps) > count else None)
    if run.ending["kind"] != expect.ending:
        return Wrong(f"The run should have {expect.ending}, but it {run.ending['kind']}.")
    for name in [*expect.fields, *expect.contains]:
        if name not in run.state:
            return Wrong(f"The state has no field named `{name}`.")
        value, step = run.state[name], last_change(run, name)
        if name in expect.fields and value != (expected := _convert_to_json(expect.fields[name])):
            return Wrong(f"`{name}` ends as {value!r:.200}, and should be {expected!r}.", step)
        if (
            name in expect.contains
            and (text := expect.contains[name]).lower() not in str(value).lower()
        ):
            return Wrong(f"`{name}` ends as {value!r:.200}, and should contain {text!r}.", step)
    return None


def steps_of(run: Trace, node: str) -> list[int]:
    """Return the numbers of the steps in which the node ran."""
    return [number for number, nodes in enumerate(run.steps, 1) for name in nodes if name == node]


def last_change(run: Trace, name: str) -> int | None:
    """Return the number of the last step that changed the field."""
    steps = enumerate(run.data["steps"], 1)
    return max((number for number, step in steps if name in step["changes"]), default=None)


def _compare_path(run: Trace, path: Sequence[str]) -> Wrong | None:
    numbers: list[int] = []
    actual_path: list[str] = []
    for number, nodes in enumerate(run.steps, 1):
        # The nodes of one step run at once, so their order in the trace proves no mistake.
        expected_nodes = path[len(actual_path) : len(actual_path) + len(nodes)]
        actual_path += expected_nodes if sorted(nodes) == sorted(expected_nodes) else nodes
        numbers += [number] * len(nodes)
    for step, actual, expected in zip_longest(numbers, actual_path, path):
        if actual != expected:
            actual_text = (
                f"Step {step} ran {format_node_name(actual)}" if actual else "The run ended"
            )
            expected_text = (
                f"{format_node_name(expected)} should have come next"
                if expected
                else "it should have ended"
            )
            path_text = " → ".join(path)
            return Wrong(
                f"{actual_text}, but {expected_text}. The right path is {path_text}.", step
            )
    return None


def _format_times(count: int) -> str:
    return {0: "0 times", 1: "once", 2: "twice"}.get(count, f"{count} times")


def _convert_to_json(value: Any) -> Any:
    """Convert an expected value as a trace converts the actual one. Matchers stay as they are."""
    if isinstance(value, Mapping):
        return {key: _convert_to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_convert_to_json(item) for item in value]
    if getattr(value, "ndim", 0) and hasattr(value, "tolist"):
        return _convert_to_json(value.tolist())
    if isinstance(value, Number) or hasattr(value, "dtype"):
        return snapshot_value(value)
    return value
