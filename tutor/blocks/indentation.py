"""Detecting a pasted `looping`. An editor indents only the first line of pasted text."""

import re
from collections.abc import Iterator

from tutor.blocks.errors import Problem, format_value
from tutor.blocks.schema import MODELS_BY_KEY, KpiRule, KpiValue, Target

NumberedLine = tuple[int, str]

_KEY = re.compile(r"[\s{-]*(\w+):")
_AGENT_KEYS = {key for model in MODELS_BY_KEY.values() for key in model.model_fields}
_CHILD_KEYS = {  # of each key of `looping`
    "threshold": set(),
    "messages": set(),
    "connect_to": {*Target.model_fields},
    "kpis": {*KpiRule.model_fields, *KpiValue.model_fields},
}


def find_unindented_looping(rows: list[str], indent_width: int) -> Problem | None:
    """Find a `looping` whose keys are not indented under it, and say which lines to indent."""
    lines = [(number, row) for number, row in enumerate(rows, 1) if row.split("#")[0].strip()]
    for index, (number, row) in enumerate(lines[:-1]):
        if row.split("#")[0].strip(" -") != "looping:":
            continue
        first_number, first_row = lines[index + 1]
        missing_indent = row.index("looping") - _measure_indent(first_row)
        if missing_indent < 0 or _get_key(first_row) not in _CHILD_KEYS:
            continue
        *_, (last_number, last_row) = _iterate_looping_lines(lines[index + 1 :])
        message = (
            "'looping' is empty, because the lines below it are not indented further than it is. "
            f"Indent lines {first_number} to {last_number}, from {format_value(first_row.strip())} "
            f"to {format_value(last_row.strip())}, by {missing_indent + indent_width} more spaces."
        )
        return Problem(message, number, None, row)
    return None


def _iterate_looping_lines(lines: list[NumberedLine]) -> Iterator[NumberedLine]:
    """Go by the keys, since the lines after the paste can have any indentation relative to it."""
    indent = _measure_indent(lines[0][1])
    sections: list[str] = []
    for number, row in lines:
        key, row_indent = _get_key(row), _measure_indent(row)
        if row_indent == indent and key in _CHILD_KEYS and key not in sections:
            sections.append(key)
        elif (
            row_indent < indent
            or (row_indent == indent and not row.lstrip().startswith("- "))
            or (key in _AGENT_KEYS and key not in _CHILD_KEYS[sections[-1]])
        ):
            return
        yield number, row


def _get_key(row: str) -> str:
    match = _KEY.match(row)
    return match[1] if match else ""


def _measure_indent(row: str) -> int:
    return len(row) - len(row.lstrip())
