"""Two runs side by side, and their first difference."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any
from xml.etree.ElementTree import Element

from tutor.trace.diff import diff
from tutor.trace.format import Changes, Ending, RunData, TraceData, Visit
from tutor.trace.prompts import Messages, decode_prompts
from tutor.view.diagram.model import format_name
from tutor.view.markup import add_element, to_html, truncate_text
from tutor.view.player.element import add_script, create_player_element
from tutor.view.redaction import redact_data
from tutor.view.steps import Transition, format_visited_nodes, iterate_transitions
from tutor.view.table import describe_outcome, format_changes, format_table
from tutor.view.values import is_message, limit_value, summarize_value

HEADINGS = "Before", "After"
MAX_DETAIL_LENGTH, MAX_VALUE_LENGTH = 300, 120
# LangChain and model providers generate these anew in each run.
VOLATILE_MESSAGE_KEYS = "id", "tool_call_id", "response_metadata"
_ABSENT = sentinel("_ABSENT")


@dataclass(frozen=True)
class TraceDifference:
    summary: str
    details: tuple[str, str] | None  # what each run did; None if the runs do not differ
    positions: tuple[Transition, Transition]  # where each player opens

    def format_lines(self) -> list[str]:
        if self.details is None:
            return [self.summary]
        details = (truncate_text(detail, MAX_DETAIL_LENGTH) for detail in self.details)
        return [self.summary, *map("{}: {}".format, HEADINGS, details, strict=True)]


def render_comparison_html(before: TraceData, after: TraceData) -> str:
    difference = find_first_difference(before, after)
    summary, *details = difference.format_lines()
    root = Element("div", {"class": "tutor-comparison"})
    add_element(add_element(root, "p", style="margin:0 0 8px"), "b", summary)
    # With the details and the players in separate rows, the two players start at one height.
    grid_style = "display:grid;grid-template-columns:repeat(auto-fit,minmax(min(300px,100%),1fr))"
    grid = add_element(root, "div", style=f"{grid_style};gap:0 12px")
    column_style = "display:grid;grid-row:span 2;grid-template:subgrid/100%"
    columns = zip(details or HEADINGS, (before, after), difference.positions, strict=True)
    for heading, data, position in columns:
        column = add_element(grid, "div", style=column_style)
        add_element(column, "p", heading, style="margin:4px 0;overflow-wrap:anywhere")
        column.append(
            create_player_element(data, start_at=position.step, start_edit=position.edit_number)
        )
    add_script(root)
    return to_html(root)


def format_comparison(before: TraceData, after: TraceData) -> str:
    tables = map("{}\n{}".format, HEADINGS, map(format_table, (before, after)), strict=True)
    return "\n\n".join(["\n".join(find_first_difference(before, after).format_lines()), *tables])


def find_first_difference(before: TraceData, after: TraceData) -> TraceDifference:
    """Compare everything but times, token counts and generated message ids."""
    before, after = redact_data(before), redact_data(after)
    old_transitions, new_transitions = map(list, map(iterate_transitions, (before, after)))
    old_input, new_input = _normalize_value(before["input"]), _normalize_value(after["input"])
    if old_input != new_input:
        details = _describe_changes(diff(new_input, old_input), diff(old_input, new_input))
        positions = old_transitions[0], new_transitions[0]
        return TraceDifference("The runs differ in their input.", details, positions)

    old_prompts, new_prompts = (decode_prompts(data.get("prompts", ())) for data in (before, after))
    for old, new in zip_longest(old_transitions, new_transitions):
        positions = old or old_transitions[-1], new or new_transitions[-1]
        step = min(transition.step for transition in (old, new) if transition)
        is_edit = any(transition and transition.edit_number for transition in (old, new))
        location = f"{'after' if is_edit else 'at'} step {step:,}"
        events = _describe_event(old, before), _describe_event(new, after)
        if not old or not new or _get_event_key(old) != _get_event_key(new):
            return TraceDifference(f"The runs first differ {location}.", events, positions)
        for aspect, details in _compare_transitions(old, new, old_prompts, new_prompts):
            summary = f"The runs first differ {location}, in {aspect}."
            return TraceDifference(summary, details, positions)

    positions = old_transitions[-1], new_transitions[-1]
    if _normalize_ending(before["ending"]) != _normalize_ending(after["ending"]):
        outcomes = describe_outcome(before), describe_outcome(after)
        return TraceDifference("The runs differ only in how they end.", outcomes, positions)
    if before.get("truncated") or after.get("truncated"):
        summary = (
            "The runs match as far as they were recorded. Some values were too large to compare."
        )
        return TraceDifference(summary, None, positions)
    return TraceDifference("The runs do not differ.", None, positions)


def _compare_transitions(
    old: Transition, new: Transition, old_prompts: list[Messages], new_prompts: list[Messages]
) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield each aspect that differs, with what each run did, causes before their effects."""
    for old_visit, new_visit in zip(old.visits, new.visits, strict=True):
        old_work = _normalize_visit(old_visit, old_prompts)
        new_work = _normalize_visit(new_visit, new_prompts)
        # A run that load_trace read from checkpoints has no calls to compare.
        is_observed = all(
            "calls" not in visit.get("unknown", ()) for visit in (old_visit, new_visit)
        )
        for aspect in old_work if is_observed else ("Send payload", "error"):
            if old_work[aspect] != new_work[aspect]:
                details = _describe_values(old_work[aspect], new_work[aspect])
                yield f"the {aspect} of {format_name(old_visit['node'])}", details
    old_changes, new_changes = _normalize_value(old.changes), _normalize_value(new.changes)
    if old_changes != new_changes:
        yield "the state", _describe_changes(old_changes, new_changes)
    is_route_known = not old.is_route_unknown and not new.is_route_unknown
    if is_route_known and sorted(old.edges) != sorted(new.edges):
        yield "the route", (_describe_route(old), _describe_route(new))


def _get_event_key(transition: Transition) -> tuple[int, list[str]]:
    return transition.edit_number, [visit["node"] for visit in transition.visits]


def _normalize_visit(visit: Visit, prompts: list[Messages]) -> dict[str, Any]:
    model_calls = visit.get("model_calls", ())
    inner_runs: list[RunData] = [*visit.get("runs", ())]
    if "inner" in visit:
        inner_runs.append(visit["inner"])
    aspects: dict[str, Any] = _normalize_value(
        {
            "Send payload": visit["send"]["payload"] if "send" in visit else None,
            "prompt": [prompts[call["prompt"]] for call in model_calls],
            "model response": [call.get("response", call.get("error")) for call in model_calls],
            "inner run": [_normalize_run(run, prompts) for run in inner_runs],
            "tool calls": [
                _remove_keys(call, "id", "start", "duration")
                for call in visit.get("tool_calls", ())
            ],
            "store operations": [
                _remove_keys(operation, "at") for operation in visit.get("store_operations", ())
            ],
            "failed attempts": [attempt["error"] for attempt in visit.get("retries", ())],
            "error": visit.get("error"),
        }
    )
    return aspects


def _normalize_run(run: RunData, prompts: list[Messages]) -> list[Any]:
    return [
        [
            [[visit["node"], _normalize_visit(visit, prompts)] for visit in transition.visits],
            transition.changes,
        ]
        for transition in iterate_transitions(run)
    ]


def _normalize_ending(ending: Ending) -> list[Any]:
    keys = "kind", "error", "node", "next", "question"
    message = ending.get("message") if ending["kind"] == "failed" else None
    return [message, *(_normalize_value(ending.get(key)) for key in keys)]


def _normalize_value(value: Any) -> Any:
    if isinstance(value, list):
        return [_normalize_value(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") == "tool_call":
        value = _remove_keys(value, "id")
    elif is_message(value) and ("role" in value or "Message" in str(value["$type"])):
        value = _remove_keys(value, *VOLATILE_MESSAGE_KEYS)
        if isinstance(calls := value.get("tool_calls"), list):
            value["tool_calls"] = [_remove_keys(call, "id") for call in calls]
    return {key: _normalize_value(item) for key, item in value.items()}


def _remove_keys(value: Any, *keys: str) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: item for key, item in value.items() if key not in keys}


def _describe_event(transition: Transition | None, data: TraceData) -> str:
    if transition is None:
        return describe_outcome(data)
    if transition.edit_number:
        return f"an edit: {'; '.join(format_changes(transition.changes))}"
    return f"{format_visited_nodes(transition.visits)} ran"


def _describe_route(transition: Transition) -> str:
    targets = dict.fromkeys(format_name(target) for _, target in transition.edges)
    return f"to {', '.join(targets)}" if targets else "no edge"


def _describe_changes(old: Changes, new: Changes) -> tuple[str, str]:
    key = next(key for key in old | new if old.get(key) != new.get(key))
    old_text, new_text = (
        "; ".join(format_changes({key: changes[key]})) if key in changes else f"{key} is unchanged"
        for changes in (old, new)
    )
    if old_text == new_text:  # the summaries end before the difference
        old_text, new_text = (f"{key} has {text}" for text in _describe_values(old[key], new[key]))
    return old_text, new_text


def _describe_values(old: Any, new: Any) -> tuple[str, str]:
    """Summarize the innermost parts that differ, or two messages whose summaries differ."""
    old_text, new_text = (
        "nothing" if value is _ABSENT else summarize_value(limit_value(value), MAX_VALUE_LENGTH)
        for value in (old, new)
    )
    match old, new:
        case list(), list():
            pairs = zip_longest(old, new, fillvalue=_ABSENT)
            return _describe_values(*next(pair for pair in pairs if pair[0] != pair[1]))
        case dict(), dict() if old_text == new_text or not is_message(old):
            key = next(key for key in old | new if old.get(key, _ABSENT) != new.get(key, _ABSENT))
            return _describe_values(old.get(key, _ABSENT), new.get(key, _ABSENT))
        case str(), str() if old_text == new_text:
            indexes = (index for index, (a, b) in enumerate(zip_longest(old, new)) if a != b)
            start = max(0, next(indexes) - MAX_VALUE_LENGTH // 2)
            old_text, new_text = (
                summarize_value(f"…{text[start:]}", MAX_VALUE_LENGTH) for text in (old, new)
            )
    return old_text, new_text
