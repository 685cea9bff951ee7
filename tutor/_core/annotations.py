"""Reading a learner's type annotations. Python runs code with invalid ones, and so must we."""

import inspect
import sys
from annotationlib import Format, ForwardRef, call_annotate_function, type_repr
from annotationlib import get_annotations as get_own_annotations
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any, TypeAliasType, get_type_hints


def get_signature(function: Callable[..., Any]) -> inspect.Signature:
    """Return the signature, with its annotations as strings, or with none if one raises."""
    with suppress(Exception):
        return inspect.signature(function, annotation_format=Format.STRING)
    return inspect.signature(_remove_annotations(function))


def get_annotations(owner: Any) -> dict[str, Any]:
    """Return the annotations of a class or function. An undefined name becomes a ForwardRef."""
    try:
        annotations = get_type_hints(owner, format=Format.FORWARDREF)
    except Exception:  # one invalid annotation must not hide the others
        annotations = {}
        for definer in reversed(owner.__mro__) if isinstance(owner, type) else [owner]:
            annotations |= _evaluate_separately(definer)
    return {name: resolve_alias(annotation) for name, annotation in annotations.items()}


def resolve_alias(annotation: Any) -> Any:
    """Return the value of a `type Name = ...` alias, or any other annotation unchanged."""
    with suppress(Exception):
        if isinstance(annotation, TypeAliasType):
            return resolve_alias(annotation.__value__)
    return annotation


class _QuotedName(str):
    """A string that supports `|`, as whoever writes `"Ticket" | None` expects."""

    def __or__(self, other: object) -> _QuotedName:
        return _QuotedName(f"{self} | {other if isinstance(other, str) else type_repr(other)}")

    def __ror__(self, other: object) -> _QuotedName:
        return _QuotedName(f"{type_repr(other)} | {self}")


def _get_annotation_sources(owner: Any) -> dict[str, str]:
    with suppress(Exception):
        return get_own_annotations(owner, format=Format.STRING)
    # Even Format.STRING evaluates an operator between two constants.
    with suppress(Exception):
        annotate = owner.__annotate__
        code = annotate.__code__
        constants = tuple(_QuotedName(c) if type(c) is str else c for c in code.co_consts)
        patched = _copy_function(annotate, code.replace(co_consts=constants))
        sources = call_annotate_function(patched, Format.STRING, owner=owner)
        return {str(name): str(source) for name, source in sources.items()}
    return {}


def _evaluate_separately(owner: Any) -> dict[str, Any]:
    """Evaluate the source of each annotation, and omit those that raise."""
    annotations: dict[str, Any] = {}
    for name, source in _get_annotation_sources(owner).items():
        with suppress(Exception):
            value = ForwardRef(source, owner=owner).evaluate(format=Format.FORWARDREF)
            holder = SimpleNamespace(__annotations__={name: value})
            namespace = getattr(owner, "__globals__", None) or vars(sys.modules[owner.__module__])
            annotations |= get_type_hints(holder, namespace, format=Format.FORWARDREF)
    return annotations


def _remove_annotations(function: Any) -> Any:
    """Return an equivalent callable that has no annotations."""
    if isinstance(function, MethodType):
        return MethodType(_remove_annotations(function.__func__), function.__self__)
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return partial(_remove_annotations(function.func), *function.args, **function.keywords)
    if isinstance(function, FunctionType):
        return _copy_function(function, function.__code__)
    if isinstance(call := function.__call__, MethodType):
        return _remove_annotations(call)
    return function


def _copy_function(function: Any, code: CodeType) -> Any:
    return FunctionType(
        code,
        function.__globals__,
        argdefs=function.__defaults__,
        closure=function.__closure__,
        kwdefaults=function.__kwdefaults__,
    )
