"""YAML or JSON text into plain data. Every value stays text, and keeps its line."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NoReturn

import yaml

from tutor.blocks.errors import AgentFileError, Problem, format_value
from tutor.blocks.indentation import find_unindented_looping

MAX_SIZE = 1_000_000  # characters, counting what each alias stands for
MAX_DEPTH = 20  # an agent needs 12 at most
TAB_WIDTH = 4  # the vendor's sample mixes tabs and spaces, and two columns would give a wrong tree

KeyPath = tuple[str | int, ...]  # the keys and positions that lead to a value

# Up to where a value starts. \s includes the no-break spaces of text copied from a web page.
_VALUE_PREFIX = re.compile(r"(?:\s|-(?=\s))*(?:\w+:\s)?")
_LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")  # all that YAML counts as one
_SURROGATES = re.compile(r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)
_KEY_WITHOUT_SPACE = re.compile(r"[ -]*\w+:\S")  # YAML reports this on the next line
_INDENT_OR_QUOTE = (
    "The cause is on this line or just above it. Line up the keys that belong together, and put "
    "quotes around the whole of a text that holds a quote mark or a colon."
)
_SUGGESTIONS = {  # by a phrase in the YAML library's own message
    "nesting": f"Nothing in an agent is nested more than {MAX_DEPTH} deep.",
    "alias": "Put quotes around a value that starts with *, like this: '*'.",
    "quoted scalar": "Close the quote, and use single quotes around text with a backslash.",
    "flow": "Close each { and [, and put commas between the items.",
    "simple key": "Write a colon and a space after each key.",
    "next token": "Put quotes around a value that starts with a sign such as @ or %.",
}


class Document:
    """`data` is made of dicts, lists and text. A key with nothing after it holds None."""

    def __init__(self, text: str, line_offset: int = 0) -> None:
        if len(text) > MAX_SIZE:
            raise _create_size_error()
        text = text.removeprefix("\ufeff")
        if text.lstrip().startswith("{"):
            text = _SURROGATES.sub(_join_surrogates, text)
        self._rows = [_normalize_indent(row) for row in _LINE_BREAK.split(text)]
        self._rows[:0] = [""] * line_offset
        self._has_tabs = "\t" in text
        self._line_numbers: dict[KeyPath, int] = {}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._repeated: list[tuple[KeyPath, int]] = []
        self._size = 0
        if problem := find_unindented_looping(self._rows, TAB_WIDTH):
            raise AgentFileError(problem)
        self.data = self._parse("\n".join(self._rows))

    def create_problem(self, path: KeyPath, message: str) -> Problem:
        """A problem with the value at `place`, or with the nearest value around it."""
        turn_id = self._find_turn_id(path)
        while path and path not in self._line_numbers:
            path = path[:-1]
        return self._create_problem_at(self._line_numbers.get(path, 1), message, turn_id)

    def find_repeated_keys(self) -> Iterator[Problem]:
        for path, line in self._repeated:
            message = (
                f"{format_value(path[-1])} is already given on line {self._line_numbers[path]}. "
                "Keep one of "
                f"them, or put '- ' in front of this one if it starts a new item."
            )
            yield self._create_problem_at(line, message, self._find_turn_id(path))

    def get_line(self, path: KeyPath) -> int | None:
        return self.create_problem(path, "").line

    def _find_turn_id(self, path: KeyPath) -> str | None:
        match path:
            case ("blocks", int(block), "turns", int(turn), *_):
                with suppress(LookupError, TypeError):  # the data is not yet known to be an agent
                    turn_id = self.data["blocks"][block]["turns"][turn]["turn_id"]
                    return turn_id if isinstance(turn_id, str) else None
        return None

    def _create_problem_at(self, line: int, message: str, turn_id: str | None = None) -> Problem:
        line = min(line, len(self._rows))
        return Problem(message, line, turn_id, self._rows[line - 1])

    def _reject(self, event: Any, message: str) -> NoReturn:
        raise AgentFileError(self._create_problem_at(_get_event_line(event), message))

    def _parse(self, text: str) -> Any:
        # Events, not yaml.load: it recurses without limit, and drops lines and repeated keys.
        data = None
        try:
            events = yaml.parse(text, yaml.CBaseLoader)
            for event in events:
                if isinstance(event, yaml.NodeEvent):
                    document = self._parse_value(event, events, ())
                    if data and document:
                        self._reject(event, "A second document starts here. Remove the '---'.")
                    data = data or document
        except yaml.MarkedYAMLError as error:
            raise AgentFileError(self._explain_syntax_error(error)) from None
        except yaml.YAMLError, UnicodeError:
            raise AgentFileError(self._explain_invalid_character()) from None
        return data

    def _parse_value(self, event: Any, events: Iterator[Any], path: KeyPath) -> Any:
        self._line_numbers.setdefault(path, _get_event_line(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                self._reject(
                    event, f"YAML reads *{event.anchor} as an alias. {_SUGGESTIONS['alias']}"
                )
            value, size = self._anchors[str(event.anchor)]
            self._add_size(size)
            return value
        if event.tag:
            self._reject(event, "Put quotes around a value that starts with !.")
        if len(path) > MAX_DEPTH:
            self._reject(event, f"This is too deep. {_SUGGESTIONS['nesting']}")
        size_before = self._size
        self._add_size(1)
        if isinstance(event, yaml.ScalarEvent):
            self._add_size(len(event.value))
            value = event.value if event.value or event.style else None
        elif isinstance(event, yaml.SequenceStartEvent):
            items = enumerate(_iterate_until_end(events))
            value = [self._parse_value(item, events, (*path, index)) for index, item in items]
        else:
            value = self._parse_mapping(events, path)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before
        return value

    def _parse_mapping(self, events: Iterator[Any], path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in _iterate_until_end(events):
            if not isinstance(key, yaml.ScalarEvent):
                self._reject(key, "Put quotes around a text that starts with { or [.")
            child_path, event, line = (*path, key.value), next(events), _get_event_line(key)
            self._add_size(len(key.value))
            if child_path in self._line_numbers:
                self._repeated.append((child_path, line))
                child_path = (
                    *child_path,
                    len(self._repeated),
                )  # so that its own keys are not repeats too
            self._line_numbers[child_path] = line
            if not _is_null(event):
                mapping.setdefault(key.value, self._parse_value(event, events, child_path))
        return mapping

    def _add_size(self, size: int) -> None:
        self._size += size
        if self._size > MAX_SIZE:
            raise _create_size_error()

    def _explain_syntax_error(self, error: Any) -> Problem:
        parser_message = " ".join(filter(None, [error.problem, error.context]))
        phrase = next((phrase for phrase in _SUGGESTIONS if phrase in parser_message), None)
        # An open quote or bracket is noticed late, so point to where it was opened.
        mark = error.context_mark if phrase and error.context_mark else error.problem_mark
        line, suggestion = mark.line + 1, _SUGGESTIONS[phrase] if phrase else _INDENT_OR_QUOTE
        if not phrase and line > 1 and _KEY_WITHOUT_SPACE.match(self._rows[line - 2]):
            line, suggestion = line - 1, _SUGGESTIONS["simple key"]
        elif not phrase and self._has_tabs:
            suggestion = (
                f"A tab counts as {TAB_WIDTH} columns here: try spaces instead. {suggestion}"
            )
        for number, row in enumerate(self._rows[: error.problem_mark.line + 1], 1):
            if row.lstrip().startswith(("```", "//")):
                line, suggestion = number, "Remove this line. In YAML, a comment starts with #."
                break
        return self._create_problem_at(
            line, f"This is not valid YAML ({parser_message}). {suggestion}"
        )

    def _explain_invalid_character(self) -> Problem:
        find_non_printable = yaml.reader.Reader.NON_PRINTABLE.search
        line = next((n for n, row in enumerate(self._rows, 1) if find_non_printable(row)), 1)
        return Problem("There is a control character here. Save the file as UTF-8 text.", line)


def _create_size_error() -> AgentFileError:
    return AgentFileError(
        Problem(f"This agent is larger than the limit of {MAX_SIZE:,} characters. Split it up.")
    )


def _iterate_until_end(events: Iterator[Any]) -> Iterator[Any]:
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        yield event


def _get_event_line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _is_null(event: Any) -> bool:
    """Programs that write JSON put null for a key they do not use."""
    return isinstance(event, yaml.ScalarEvent) and not event.style and event.value in ("null", "~")


def _normalize_indent(row: str) -> str:
    return _VALUE_PREFIX.sub(
        lambda prefix: re.sub(r"\s", " ", prefix[0].expandtabs(TAB_WIDTH)), row, count=1
    )


def _join_surrogates(escape: re.Match[str]) -> str:
    """JSON writes an emoji as two escapes, which YAML does not accept."""
    return escape[0] if escape[0] == "\\\\" else str(json.loads(f'"{escape[0]}"'))
