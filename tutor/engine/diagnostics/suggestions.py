"""Suggestions for a misspelled name, and for the Python errors that beginners often meet."""

import re
import traceback
from collections.abc import Iterable
from dataclasses import FrozenInstanceError, fields, is_dataclass
from types import FrameType
from typing import Any
lazy import dis
lazy from difflib import get_close_matches

from tutor._core.tracebacks import get_user_frames, is_user_file
from tutor.engine.graph.handles import format_node_name, format_node_names
from tutor.engine.graph.state_type import is_state

# A pattern in the message of a Python error, and the fix.
FIXES = {
    "cannot be called from a running event loop": (
        "Jupyter already runs an event loop, so asyncio.run cannot start one. Use invoke, which "
        "runs async nodes too, or write `await` in a cell or an `async def` node."
    ),
    "name 'replace' is not defined": "Import it first: from dataclasses import replace.",
    "name 'Send' is not defined": "Import it first: from tutor import Send.",
    r"^replace\(\) (missing 1 required|should be called on dataclass instances)": (
        "replace takes the state to copy first, and not its class: replace(state, field=...)."
    ),
    r"^StateGraph.node\(\) takes": (
        "After the name and the function, each option needs its keyword, as in update=add_result."
    ),
    r"^Send.__init__\(\)": "Send takes a node and one payload: Send(cook, item).",
    r"for >>: '(str|list|function)' and '(str|list|function)'": (
        "`>>` needs a handle, which graph.node(...) returns, on one side. To join two nodes by "
        'name, write graph.edge("source", "target").'
    ),
}


def format_type(cls: type) -> str:
    """Return the class name with its article: a Ticket, an Order."""
    return f"{'an' if cls.__name__[0] in 'AEIOaeio' else 'a'} {cls.__name__}"


def format_replace_call(variable: str, arguments: str, namespace: dict[str, Any]) -> str:
    """Return a `replace` call for a message, with its import if `namespace` lacks it."""
    call = f"replace({variable}, {arguments})"
    return call if "replace" in namespace else f"{call}, after `from dataclasses import replace`"


def suggest_name(name: str, known: Iterable[str]) -> str:
    by_lowercase = {other.lower(): other for other in known if not other.startswith("__")}
    matches = get_close_matches(name[:100].lower(), by_lowercase, n=1)  # slow on long strings
    return f"Did you mean {format_node_name(by_lowercase[matches[0]])}?" if matches else ""


def describe_error(error: BaseException, state: Any = None) -> str:
    cause = f"{type(error).__name__}: {error}".removesuffix(": ")
    fix = suggest_fix(error, state)
    return f"{cause}\n{fix}" if fix else cause


def suggest_fix(error: BaseException, state: Any = None) -> str:
    """Return the fix for `error`, or an empty string if its cause is uncertain."""
    for pattern, fix in FIXES.items():
        if re.search(pattern, str(error)):
            return fix
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    frame = next((f for f in reversed(frames) if is_user_file(f.f_code.co_filename)), None)
    line = "".join(summary.line or "" for summary in get_user_frames(error)[-1:])
    return (
        _suggest_builder_fix(error, line)
        or _suggest_assignment_fix(error, frame)
        or _suggest_state_fix(error, state, frame)
        or _suggest_quotes(error, line)
    )


def _get_undefined_name(error: BaseException) -> str | None:
    match = re.search(r"'(\w+)'", str(error)) if isinstance(error, NameError) else None
    return match[1] if match else None


def _suggest_builder_fix(error: BaseException, line: str) -> str:
    """Explain a line that builds a graph, and that failed before the graph could validate it."""
    if name := _get_undefined_name(error):
        if re.search(rf"\.node\( *{name} *,", line):
            return f'A node\'s name is a string, so it needs quotes: graph.node("{name}", ...).'
        if re.match(rf"{name} *=.*\.node\(.*[ ,(=]{name} *[,)]", line):
            return (
                f"`{name}` names both the function and its handle. Give the two different "
                f"names: {name}_node = graph.node(...)."
            )
    call = re.search(r"(\w+)\(\) missing \d+ required positional", str(error))
    if call and re.search(rf"\.(node|conditional_edge)\(.*\b{call[1]}\(\)", line):
        return (
            f"Pass the function itself, and the graph calls it: `{call[1]}`, with no parentheses."
        )
    return ""


def _suggest_assignment_fix(error: BaseException, frame: FrameType | None) -> str:
    """Explain an UnboundLocalError whose variable is assigned on a line that did not run."""
    if not isinstance(error, UnboundLocalError) or frame is None:
        return ""
    name = _get_undefined_name(error)
    failing_line = dict(traceback.walk_tb(error.__traceback__))[frame]
    for instruction in dis.get_instructions(frame.f_code):
        # A combined instruction, such as STORE_FAST_LOAD_FAST, has a tuple of names.
        names = instruction.argval if type(instruction.argval) is tuple else [instruction.argval]
        is_store = instruction.opname.startswith(("STORE_FAST", "STORE_DEREF"))
        line = instruction.line_number or failing_line
        if is_store and names[0] == name and line < failing_line:
            return (
                f"`{name}` has no value on line {failing_line}: this call did not complete its "
                f"assignment on line {line}, or left the `except` block that defines it. Assign "
                "it, or return, in every branch of the `if` or `try`."
            )
    return ""


def _suggest_state_fix(error: BaseException, state: Any, frame: FrameType | None) -> str:
    message, state_type = str(error), type(state)
    namespace = frame.f_globals if frame else {}
    local_variables = frame.f_locals.items() if frame and is_dataclass(state) else ()
    variable = next((name for name, value in local_variables if is_state(value, state_type)), None)

    def format_copy(arguments: str) -> str:
        return format_replace_call(variable or "state", arguments, namespace)

    if isinstance(error, FrozenInstanceError):
        name = message.rpartition(" ")[2].strip("'")
        return f"A state is immutable. Make a changed copy: {format_copy(f'{name}=...')}."
    if "'tuple' object has no attribute 'append'" in message:
        return "A tuple is immutable. Make a longer one: (*old_tuple, item)."
    if not is_dataclass(state):
        return ""
    class_name, names = state_type.__name__, [field.name for field in fields(state)]
    class_attribute = re.match(rf"type object '{class_name}' has no attribute '(\w+)'", message)
    undefined = class_attribute[1] if class_attribute else _get_undefined_name(error)
    if undefined in names:
        return (
            f"{undefined!r} is a field. Read it from the state that the function receives: "
            f"{variable or 'state'}.{undefined}."
        )
    unknown_field = re.search(
        rf"\b{class_name}(?:\.__init__\(\) got an unexpected keyword argument"
        r"|' object has no attribute) '(\w+)'",
        message,
    )
    if unknown_field:
        fix = suggest_name(unknown_field[1], names) or f"Its fields are {format_node_names(names)}."
        return f"{class_name} has no field named {unknown_field[1]!r}. {fix}"
    if f"'{class_name}' object is not subscriptable" in message:
        example = f"{variable or 'state'}.{[*names, 'field'][0]}"
        return f"A state is not a dict. Read a field with a dot: {example}."
    if f"'{class_name}' object does not support item assignment" in message:
        return f"A state is not a dict. Make a changed copy: {format_copy('field=...')}."
    return ""


def _suggest_quotes(error: BaseException, line: str) -> str:
    name = None if isinstance(error, UnboundLocalError) else _get_undefined_name(error)
    if name and re.search(
        rf"(?:[=!]=|\breturn|\belse|\.edge\(|Send\() *{name}\b(?! *[.(\[])", line
    ):
        return f'No variable is named `{name}`. If you mean the string, add quotes: "{name}".'
    return ""
