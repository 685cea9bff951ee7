"""Differences between states, so that a trace grows with the changes and not with the state."""

from typing import Any

from tutor.trace.format import Change, Changes, State

MIN_APPEND_LENGTH = 80  # a shorter string is easier to read whole than as a suffix


def diff(before: State, after: State) -> Changes:
    changes: Changes = {key: {"drop": True} for key in before if key not in after}
    for key, new in after.items():
        if key not in before:
            changes[key] = {"set": new}
        elif before[key] is not new and not _are_equal(before[key], new):
            changes[key] = _diff_value(before[key], new)
    return changes


def apply_changes(state: State, changes: Changes) -> State:
    """Return a new state with the changes applied."""
    after = dict(state)
    for key, change in changes.items():
        if "set" in change:
            after[key] = change["set"]
        elif "append" in change and isinstance(state[key], list | str):
            after[key] = state[key] + change["append"]
        elif "fields" in change and isinstance(state[key], dict):
            after[key] = apply_changes(state[key], change["fields"])
        elif "drop" in change:
            del after[key]
        else:
            raise ValueError(f"the change to {key!r} does not match the type of its value")
    return after


def _are_equal(old: Any, new: Any) -> bool:
    # The types are compared because 1 == True.
    return type(old) is type(new) and old == new


def _diff_value(old: Any, new: Any) -> Change:
    if isinstance(old, dict) and isinstance(new, dict) and "$repr" not in new:
        return {"fields": diff(old, new)}
    appendable = isinstance(old, list) or (isinstance(old, str) and len(old) > MIN_APPEND_LENGTH)
    if appendable and type(old) is type(new) and new[: len(old)] == old:
        return {"append": new[len(old) :]}
    return {"set": new}
