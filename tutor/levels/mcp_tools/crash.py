"""A real crash also resets a program's variables, such as a counter that keys are made from."""

import itertools
from collections.abc import Callable, Iterator
from copy import copy
from types import CodeType
from typing import Any


def capture_globals(function: Any) -> Callable[[], None]:
    """Return a function that resets the plain global variables that `function` names."""
    namespace = getattr(function, "__globals__", {})
    names = set(_iterate_names(function.__code__)) & namespace.keys() if namespace else set()
    values = {n: copy(namespace[n]) for n in names if type(namespace[n]) in (int, list, dict, set)}
    counters = {n: next(namespace[n]) for n in names if type(namespace[n]) is itertools.count}

    def restore_globals() -> None:
        namespace.update({name: copy(value) for name, value in values.items()})
        namespace.update({name: itertools.count(start + 1) for name, start in counters.items()})

    return restore_globals


def _iterate_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iterate_names(constant)
