"""The step table, as HTML and as text."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from tutor.trace.format import Changes, Step, TraceData, Visit
from tutor.view.diagram.model import END, format_name
from tutor.view.markup import NO_MATH, add_element, format_count, to_html, truncate_text
from tutor.view.redaction import redact_data
from tutor.view.steps import (
    Transition,
    format_visited_nodes,
    get_displayed_send,
    is_plain_visit,
    is_resumed,
    iterate_transitions,
)
from tutor.view.usage import list_visits, sum_usage
from tutor.view.values import limit_changes, limit_text, limit_value, summarize_value

HEAD_STEP_COUNT, TAIL_STEP_COUNT = 80, 20  # the steps that a longer run's table shows
MAX_CELL_LINES = 6
MAX_CELL_LENGTH = 200
MAX_NOTICES = 6
TRUNCATION_REMARK = (
    "Some values were too large to record in full. Changes past the limit are unknown."
)
HEADINGS = "Step", "Node", "What changed", "Next"


class StepRow(NamedTuple):
    label: str
    nodes: str
    changes: list[str]
    targets: str
    step: int | None = None  # None in the row that stands for the omitted steps
    edit_number: int | None = None


def format_table(data: TraceData) -> str:
    data = redact_data(data)
    lines = [("Step", "Node", "Next", "What changed")]
    for row in _iterate_rows(data):
        first_change, *other_changes = row.changes or [""]
        lines.append((row.label, row.nodes, row.targets, first_change))
        lines += [("", "", "", change) for change in other_changes]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = ["  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines]
    return "\n".join(table + list_remarks(data))


def render_table_html(data: TraceData) -> str:
    data = redact_data(data)
    root = Element("div", {"class": f"tutor-steps {NO_MATH}"})
    add_table(root, data, cell_style="vertical-align:baseline;padding:4px 16px;text-align:left")
    add_remarks(root, list_remarks(data))
    return to_html(root)


def add_table(parent: Element, data: TraceData, cell_style: str = "text-align:left") -> None:
    # Styles are inline, because Jupyter aligns cells right and may strip a style sheet.
    table = add_element(parent, "table")
    heading_row = add_element(add_element(table, "thead"), "tr")
    for heading in HEADINGS:
        add_element(heading_row, "th", heading, style=cell_style)
    body = add_element(table, "tbody", style="font-family:monospace")
    for row in _iterate_rows(data):
        row_element = add_element(body, "tr", data_step=row.step, data_edit=row.edit_number)
        add_element(row_element, "td", row.label, style=cell_style)
        add_element(row_element, "td", row.nodes, style=cell_style)
        cell = add_element(row_element, "td", style=cell_style)
        for change in row.changes:
            add_element(cell, "div", change)
        add_element(row_element, "td", row.targets, style=cell_style)


def add_remarks(parent: Element, remarks: list[str]) -> None:
    for remark in remarks:
        add_element(parent, "p", remark, style="white-space:pre-wrap")


def list_remarks(data: TraceData) -> list[str]:
    """Return the lines below the table: the outcome, the token totals and the notices."""
    remarks = [describe_outcome(data)]
    if (usage := sum_usage(list_visits(data["steps"]))).call_count:
        remarks.append(f"{usage.describe_calls()}.")
    if data.get("truncated"):
        remarks.append(TRUNCATION_REMARK)
    for notice in data["notices"][:MAX_NOTICES]:
        remarks.append(limit_text(f"Step {notice['step']}: {notice['message']}"))
    return remarks


def describe_outcome(data: TraceData) -> str:
    ending, steps = redact_data(data["ending"]), format_count(len(data["steps"]), "step")
    if ending["kind"] == "failed":
        cause = ": ".join(filter(None, [ending.get("error"), ending.get("message")]))
        return limit_text(f"Failed after {steps}. {cause}".strip())
    if ending["kind"] == "paused":
        names = ", ".join(dict.fromkeys(map(format_name, ending.get("next", []))))
        next_nodes = truncate_text(names, MAX_CELL_LENGTH)
        return f"Paused after {steps}." + f" Next: {next_nodes}." * bool(next_nodes)
    return f"Finished in {steps}." if ending["kind"] == "finished" else "Still running."


def format_changes(changes: Changes) -> list[str]:
    """Return a line for each changed field, such as `attempts = 2`."""
    return _limit_lines(list(_iterate_change_lines(limit_changes(changes), prefix="")))


def _iterate_rows(data: TraceData) -> Iterator[StepRow]:
    steps = data["steps"]
    omitted_steps = range(HEAD_STEP_COUNT + 1, len(steps) - TAIL_STEP_COUNT + 1)
    for transition in iterate_transitions(data, skipped_steps=omitted_steps[1:]):
        if transition.step not in omitted_steps:
            yield _create_row(data, transition)
        elif not transition.edit_number:
            note = f"{format_count(len(omitted_steps), 'step')} omitted from this table"
            yield StepRow("…", "", [note], "")


def _create_row(data: TraceData, transition: Transition) -> StepRow:
    step, changes = transition.step, format_changes(transition.changes)
    next_step = data["steps"][step] if 0 < step < len(data["steps"]) else None
    targets = _format_targets(transition, next_step)
    if transition.edit_number:
        label, author = (
            ("resume", "(checkpoint)") if transition.is_restored else ("edit", "(a person)")
        )
        return StepRow(label, author, changes, targets, step, transition.edit_number)
    if step == 0:
        return StepRow("0", "(resumed)" if is_resumed(data) else "START", [], targets, step)
    visits = [visit for visit in transition.visits if not is_plain_visit(visit)]
    events = [line for visit in visits for line in _describe_visit(visit)]
    if visits and (usage := sum_usage(visits)).call_count:
        events.insert(0, f"({usage.describe_calls()})")
    if not changes and not any("error" in visit or "count" in visit for visit in visits):
        changes = ["(the step did not finish)" if transition.is_unfinished else "nothing"]
    nodes = truncate_text(format_visited_nodes(transition.visits), MAX_CELL_LENGTH)
    return StepRow(str(step), nodes, changes + _limit_lines(events), targets, step)


def _describe_visit(visit: Visit) -> Iterator[str]:
    name = format_name(visit["node"])
    if send := get_displayed_send(visit):
        name += f" {send['index'] + 1:,} of {send['count']:,}"
    if "error" in visit:
        yield f"{name} failed"
    elif "count" in visit:
        yield truncate_text(f"Loop count: {visit['count']}", 40)
    if send:
        yield f"({name} received {summarize_value(limit_value(send['payload']))})"
    if visit.get("cached"):
        yield f"({name} did not run: its result was cached)"
    if retries := visit.get("retries"):
        yield f"({name} made {len(retries) + 1:,} attempts)"
    for call in visit.get("tool_calls", ()):
        yield f"({name} called {format_name(call['name'])}{', which failed' * ('error' in call)})"
    for operation in visit.get("store_operations", ()):
        path = [*operation["namespace"], *([operation["key"]] if "key" in operation else [])]
        yield f"(store {operation['operation']}: {truncate_text('/'.join(path), 70)})"
    for run in visit.get("runs", ()):
        nodes = ", ".join(format_visited_nodes(step["visits"]) for step in run["steps"])
        yield f"({name} invoked a graph: {truncate_text(nodes, 70) or 'no steps'})"


def _format_targets(transition: Transition, next_step: Step | None) -> str:
    """A target that `next_step` does not run is marked as waiting."""
    next_nodes = {END} | {visit["node"] for visit in next_step["visits"]} if next_step else None
    names = dict.fromkeys(
        format_name(target) + " (waits)" * (next_nodes is not None and target not in next_nodes)
        for _, target in transition.edges
    )
    parts = [truncate_text(", ".join(names), MAX_CELL_LENGTH)]
    if transition.is_route_unknown:
        parts.append("(others unknown)" if names else "(unknown)")
    if transition.is_paused:
        parts.append("(after a pause)")
    return " ".join(parts).strip()


def _limit_lines(lines: list[str]) -> list[str]:
    if len(lines) <= MAX_CELL_LINES:
        return lines
    return [*lines[: MAX_CELL_LINES - 1], f"and {len(lines) - MAX_CELL_LINES + 1:,} more"]


def _iterate_change_lines(changes: Changes, prefix: str) -> Iterator[str]:
    for key, change in changes.items():
        name = prefix + truncate_text(key, 40)
        if "set" in change:
            yield f"{name} = {summarize_value(change['set'])}"
        elif "append" in change:
            yield f"{name} += {summarize_value(change['append'])}"
        elif "fields" in change:
            yield from _iterate_change_lines(change["fields"], f"{name}.")
        else:
            yield f"{name} was removed"
