"""Parsing and validating an agent file. Problems are listed together, each with its line."""

from collections.abc import Collection, Iterable
from itertools import chain, islice

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tutor.blocks.errors import AgentFileError, Problem, format_value
from tutor.blocks.rules import RuleChecker
from tutor.blocks.schema import MODELS_BY_KEY, AgentFile
from tutor.blocks.yaml_loader import Document, KeyPath
from tutor.engine.diagnostics.suggestions import suggest_name

MAX_PROBLEMS = 10

_DESCRIPTIONS = {
    "blocks": "a block",
    "turns": "a turn",
    "edges": "an edge",
    "conditions": "a condition",
    "kpis": "a KPI",
    "looping": "'looping'",
    "connect_to": "'connect_to'",
    "value": "a KPI's 'value'",
}


def read_agent(
    text: str, tools: Collection[str], has_model: bool, line_offset: int = 0
) -> AgentFile:
    document = Document(text, line_offset)
    if not isinstance(document.data, dict):
        raise AgentFileError(
            document.create_problem((), "An agent starts with the line 'blocks:'.")
        )
    try:
        file = AgentFile.model_validate(document.data)
    except ValidationError as error:
        errors = _drop_consequences(error.errors(include_url=False))
        schema_problems = (document.create_problem(e["loc"], _explain_error(e)) for e in errors)
        raise _create_error(chain(document.find_repeated_keys(), schema_problems)) from None
    rule_problems = RuleChecker(file, document, tools, has_model).find_problems()
    if problems := list(
        islice(chain(document.find_repeated_keys(), rule_problems), MAX_PROBLEMS + 1)
    ):
        raise _create_error(problems)
    return file


def _drop_consequences(errors: list[ErrorDetails]) -> list[ErrorDetails]:
    """A misspelt key also makes the right one missing. Report only the misspelling."""
    parents = {error["loc"][:-1] for error in errors if error["type"] == "extra_forbidden"}
    kept = [e for e in errors if e["type"] != "missing" or e["loc"][:-1] not in parents]
    return sorted(kept, key=lambda error: error["type"] == "missing")


def _create_error(problems: Iterable[Problem]) -> AgentFileError:
    reported = list(islice(problems, MAX_PROBLEMS + 1))
    overflow = (
        [Problem("There are more problems. Fix these first.")]
        if len(reported) > MAX_PROBLEMS
        else []
    )
    return AgentFileError(*reported[:MAX_PROBLEMS], *overflow)


def _explain_error(error: ErrorDetails) -> str:
    path, kind, value = error["loc"], error["type"], error["input"]
    key = _get_last_key(path)
    subject = (
        format_value(key) if isinstance(path[-1], str) else f"This item of {format_value(key)}"
    )
    if kind == "extra_forbidden":
        return _explain_unknown_key(key, _get_last_key(path[:-1]), value)
    if kind == "missing":
        owner = _DESCRIPTIONS.get(_get_last_key(path[:-1]), "an agent")
        return f"{owner[0].upper()}{owner[1:]} needs the key {subject}. Add it."
    if value is None or kind in ("too_short", "string_too_short"):
        return f"{subject} is empty. Give it a value, or indent the lines that belong under it."
    if key == "threshold":
        return f"'threshold' must be a whole number from 1 up, not {_describe_value(value)}."
    if kind == "literal_error":
        return f"{subject} must be {error['ctx']['expected']}, not {_describe_value(value)}."
    if kind == "list_type":
        return f"{subject} must be a list. Start each of its items with '- '."
    if kind == "model_type":
        keys = list(MODELS_BY_KEY[key].model_fields)
        example = value if isinstance(value, str) and key in ("connect_to", "value") else "..."
        return (
            f"{subject} must hold keys, not {_describe_value(value)}. "
            f"Write it like this: {{{keys[0]}: {format_value(example)}}}."
        )
    return f"{subject} must be text. Put quotes around text that holds a colon or a bracket."


def _explain_unknown_key(key: str, parent_key: str, value: object) -> str:
    valid_keys = list(MODELS_BY_KEY.get(parent_key, AgentFile).model_fields)
    valid_parents = [
        _DESCRIPTIONS[name] for name, part in MODELS_BY_KEY.items() if key in part.model_fields
    ]
    message = f"{format_value(key)} is not a key of {_DESCRIPTIONS.get(parent_key, 'an agent')}."
    if valid_parents:
        parents = " or ".join(valid_parents)
        return f"{message} It belongs in {parents}: check its position and indentation."
    if suggestion := suggest_name(key, valid_keys):
        return f"{message} {suggestion}"
    if value is None:
        return f"{message} Inside {{ }}, put quotes around text that holds a comma."
    return f"{message} Its keys are: {', '.join(valid_keys)}."


def _get_last_key(path: KeyPath) -> str:
    return next((step for step in reversed(path) if isinstance(step, str)), "")


def _describe_value(value: object) -> str:
    if isinstance(value, str):
        return format_value(value)
    return "a list" if isinstance(value, list) else "a group of keys"
