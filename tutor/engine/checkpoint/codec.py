"""Converting values to JSON and back, without loss.

A type that JSON lacks is encoded as {"$": tag, "value": ...}. The tag comes from the value and not
from its annotation, so a tuple in a `list` field stays a tuple. Decoding imports nothing and calls
no dataclass constructor.
"""

import math
import sys
from base64 import b64decode, b64encode
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import MISSING, fields, is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cached_property, lru_cache, reduce
from itertools import batched, chain
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin
from uuid import UUID
from weakref import WeakValueDictionary
from zoneinfo import ZoneInfo

from tutor._core.annotations import get_annotations
from tutor._core.sequences import starts_with
from tutor.engine.diagnostics.suggestions import format_type
from tutor.engine.errors import CheckpointError
from tutor.engine.graph.handles import Handle
from tutor.engine.graph.state_type import is_frozen_dataclass

MIN_CACHED_LENGTH = 8  # a shorter sequence is cheaper to convert again


def _encode_time(value: datetime | time) -> list[Any]:
    return [value.isoformat(), getattr(value.tzinfo, "key", None), value.fold]


def _create_time_decoder(cls: Any) -> Callable[[Any], Any]:
    def decode_time(data: list[Any]) -> Any:
        value = cls.fromisoformat(data[0]).replace(fold=data[2])
        return value.replace(tzinfo=ZoneInfo(data[1])) if data[1] else value

    return decode_time


# class: (tag, encode, decode)
SCALARS: dict[type, tuple[str, Callable[[Any], Any], Callable[[Any], Any]]] = {
    float: ("float", repr, float),  # nan and inf
    int: ("int", hex, lambda text: int(text, 16)),  # too large for other JSON parsers
    bytes: ("bytes", lambda data: b64encode(data).decode(), b64decode),
    date: ("date", date.isoformat, date.fromisoformat),
    datetime: ("datetime", _encode_time, _create_time_decoder(datetime)),
    time: ("time", _encode_time, _create_time_decoder(time)),
    timedelta: (
        "timedelta",
        lambda delta: [delta.days, delta.seconds, delta.microseconds],
        lambda parts: timedelta(*parts),
    ),
    Decimal: ("decimal", str, Decimal),
    UUID: ("uuid", str, UUID),
    type(Path()): ("path", str, Path),
    Handle: ("name", str, str),
}
DECODERS: dict[str, Callable[[Any], Any]] = {tag: decode for tag, _, decode in SCALARS.values()}
DECODERS |= {cls.__name__: cls for cls in (tuple, set, frozenset, dict, frozendict)}

# A class defined inside a function can be found nowhere else.
_encoded_classes: WeakValueDictionary[str, type] = WeakValueDictionary()


class _UnsupportedTypeError(Exception):
    def __init__(self, cls: type) -> None:
        self.cls, self.path = cls, ""


class _EncodedSequence(NamedTuple):
    items: Sequence[Any]  # of a dict, its keys and values alternately
    data: Any
    mutables: list[Any]  # every list, set and dict inside the items
    contents: tuple[list[int], list[Any]]  # of those, when they were encoded


class Encoder:
    """Encodes successive states. Of a list or dict that has grown, it encodes only the end."""

    def __init__(self) -> None:
        # Both are keyed by the ids of a container's first items.
        self._cache: dict[Hashable, _EncodedSequence] = {}
        self._previous_cache: dict[Hashable, _EncodedSequence] = {}
        self._mutables: list[Any] = []
        self._mutable_dataclass_count = 0

    def encode(self, value: Any, description: str) -> Any:
        """Return `value` as JSON data. An error message calls it `description`."""
        self._mutables = []
        try:
            return self._encode(value)
        except _UnsupportedTypeError as error:
            raise CheckpointError(
                f"{description}{error.path} holds {format_type(error.cls)}, which a checkpoint "
                "cannot store. Use strings, numbers, dates, enums, lists, tuples, sets, dicts "
                "and dataclasses, and keep anything else outside the state."
            ) from None
        except RecursionError:
            raise CheckpointError(
                f"{description} cannot be checkpointed: a value in it contains itself, or is "
                "nested too deeply."
            ) from None

    def evict_unused(self) -> None:
        """Forget the sequences that have not been encoded since the previous call."""
        self._previous_cache, self._cache = self._cache, {}

    def _encode(self, value: Any) -> Any:
        cls = type(value)
        if cls is str or cls is bool or value is None:
            return value
        if (cls is int and abs(value) < 2**53) or (cls is float and math.isfinite(value)):
            return value
        if cls is list or cls is dict or cls is set:
            self._mutables.append(value)
        if cls is list:
            return self._encode_sequence(value)
        if cls is tuple:
            return {"$": "tuple", "value": self._encode_sequence(value)}
        if cls is dict and "$" not in value and set(map(type, value)) <= {str}:
            return self._encode_object(value)
        if cls is dict or cls is frozendict:
            items = self._encode_entries(value.items(), "[{!r}]").items()
            return {"$": cls.__name__, "value": [[self._encode(key), item] for key, item in items]}
        if cls is set or cls is frozenset:
            return {"$": cls.__name__, "value": self._encode_items(value)}
        if cls in SCALARS:
            return {"$": SCALARS[cls][0], "value": SCALARS[cls][1](value)}
        tag, class_name, field_names, is_mutable = _inspect_class(cls)
        if tag == "dataclass":
            self._mutable_dataclass_count += is_mutable
            data: Any = self._encode_entries([(n, getattr(value, n)) for n in field_names], ".{}")
        else:
            data = self._encode(value.value) if tag == "enum" else self._encode_items(value)
        return {"$": tag, "class": class_name, "value": data}

    def _encode_entries(self, entries: Iterable[tuple[Any, Any]], pattern: str) -> dict[Any, Any]:
        data = {}
        for key, item in entries:
            try:
                data[key] = item if type(item) is str else self._encode(item)
            except _UnsupportedTypeError as error:
                error.path = pattern.format(key) + error.path
                raise
        return data

    def _encode_items(self, items: Iterable[Any], start: int = 0) -> list[Any]:
        return list(self._encode_entries(enumerate(items, start), "[{}]").values())

    def _encode_sequence(self, items: Sequence[Any]) -> list[Any]:
        if len(items) < MIN_CACHED_LENGTH:
            return self._encode_items(items) if items else []
        return self._encode_growing(
            items, [], lambda data, start: data + self._encode_items(items[start:], start)
        )

    def _encode_object(self, mapping: dict[str, Any]) -> dict[str, Any]:
        if len(mapping) < MIN_CACHED_LENGTH:
            return self._encode_entries(mapping.items(), "[{!r}]") if mapping else {}
        items = (*chain(*mapping.items()),)

        def extend_data(data: dict[str, Any], start: int) -> dict[str, Any]:
            return data | self._encode_entries(batched(items[start:], 2, strict=True), "[{!r}]")

        return self._encode_growing(items, {}, extend_data)

    def _encode_growing[T](
        self, items: Sequence[Any], empty: T, extend_data: Callable[[T, int], T]
    ) -> T:
        """`extend_data(data, start)` returns `data` with the items from `start` on appended."""
        key = type(empty) is dict, id(items[0]), id(items[1])
        cached = self._cache.get(key) or self._previous_cache.get(key)
        if not (cached and starts_with(items, cached.items) and _is_unmodified(cached)):
            cached = _EncodedSequence((), empty, [], ([], []))
        self._mutables += cached.mutables
        mutable_count, dataclass_count = len(self._mutables), self._mutable_dataclass_count
        if (start := len(cached.items)) < len(items):
            data = extend_data(cached.data, start)
            if self._mutable_dataclass_count != dataclass_count:
                return data  # an assignment to one of their fields would go undetected
            mutables = self._mutables[mutable_count:]
            lengths, children = _read_contents(mutables)
            contents = cached.contents[0] + lengths, cached.contents[1] + children
            cached = _EncodedSequence(tuple(items), data, cached.mutables + mutables, contents)
        self._cache[key] = cached
        return cached.data  # type: ignore[no-any-return]


def _read_contents(containers: list[Any]) -> tuple[list[int], list[Any]]:
    """Return the length of each container, and all their keys and items."""
    children: list[Any] = []
    for container in filter(None, containers):
        children += container
        if type(container) is dict:
            children += container.values()
    return list(map(len, containers)), children


def _is_unmodified(cached: _EncodedSequence) -> bool:
    lengths, children = _read_contents(cached.mutables)
    return lengths == cached.contents[0] and starts_with(children, cached.contents[1])


def _get_tag(cls: type) -> str | None:
    if is_dataclass(cls):
        return "dataclass"
    if issubclass(cls, Enum):
        return "enum"
    return "namedtuple" if issubclass(cls, tuple) and hasattr(cls, "_fields") else None


@lru_cache(maxsize=256)
def _describe_class(cls: type) -> tuple[str, str, list[str], bool]:
    if (tag := _get_tag(cls)) is None:
        raise _UnsupportedTypeError(cls)
    field_names = [field.name for field in fields(cls)] if tag == "dataclass" else []
    return tag, f"{cls.__module__}:{cls.__qualname__}", field_names, not is_frozen_dataclass(cls)


def _inspect_class(cls: type) -> tuple[str, str, list[str], bool]:
    """Return the class's tag, stored name, field names and mutability, and register the class."""
    description = _describe_class(cls)
    if _encoded_classes.get(description[1]) is not cls:
        _encoded_classes[description[1]] = cls
    return description


class Decoder:
    """Decodes successive checkpoints, which share the unchanged items of their long sequences."""

    def __init__(self, state_types: Sequence[type]) -> None:
        self._state_types = state_types
        self._classes: dict[tuple[str, str], Any] = {}
        self._cache: dict[int, tuple[list[Any], list[Any]]] = {}  # by the id of the first item

    def decode(self, data: Any) -> Any:
        if type(data) is list:
            return self._decode_array(data)
        if type(data) is not dict:
            return data
        if "$" not in data:
            if len(data) >= MIN_CACHED_LENGTH:
                return dict(zip(data, self._decode_array([*data.values()]), strict=True))
            return {k: v if type(v) is str else self.decode(v) for k, v in data.items()}
        tag, value = data["$"], self.decode(data["value"])
        if tag not in ("dataclass", "enum", "namedtuple"):
            return DECODERS[tag](value)
        if (key := (data["class"], tag)) not in self._classes:
            self._classes[key] = self._find_class(*key)
        cls = self._classes[key]
        if tag == "dataclass":
            return _create_dataclass(cls, value)
        return cls(value) if tag == "enum" else cls(*value)

    def _decode_array(self, data: list[Any]) -> list[Any]:
        if len(data) < MIN_CACHED_LENGTH:
            return [self.decode(item) for item in data]
        cached_data, items = self._cache.get(id(data[0]), ([], []))
        if not starts_with(data, cached_data):
            items = []
        items = items + list(map(self.decode, data[len(items) :]))
        self._cache[id(data[0])] = data, items
        return items

    def _find_class(self, name: str, tag: str) -> Any:
        """Return the current class of that name, which may be newer than the checkpoint."""
        module_name, _, qualname = name.partition(":")
        module: Any = sys.modules.get(module_name)
        loaded = reduce(lambda owner, part: getattr(owner, part, None), qualname.split("."), module)
        other_names = [cls.__qualname__ for cls in self._state_types if cls is not loaded]
        if isinstance(loaded, type) and _get_tag(loaded) == tag and qualname not in other_names:
            return loaded  # the usual case, which evaluates no annotation
        named = [cls for cls in self._annotated_classes if cls.__qualname__ == qualname]
        exact = [cls for cls in named if cls.__module__ == module_name]
        # A script's classes are in __main__ when it is run, and not when it is imported.
        moved = [cls for cls in named if "__main__" in (module_name, cls.__module__)]
        # An annotation keeps the class that it first resolved to, while nodes use the newest.
        state_types = [cls for cls in exact + moved if cls in self._state_types]
        for cls in chain(state_types, [loaded], exact, moved, [_encoded_classes.get(name)]):
            if isinstance(cls, type) and _get_tag(cls) == tag:
                return cls
        raise CheckpointError(
            f"The checkpoint holds an instance of {qualname}, and no such class is defined here. "
            f"Run the cell, or import the module ({module_name}), that defines it."
        )

    @cached_property
    def _annotated_classes(self) -> list[type]:
        classes: list[type] = []
        stack: list[Any] = list(self._state_types)
        while stack:
            annotation = stack.pop()
            stack += get_args(annotation)
            cls = get_origin(annotation) or annotation
            if isinstance(cls, type) and cls not in classes and _get_tag(cls):
                classes.append(cls)
                stack += get_annotations(cls).values()
        return classes


def _create_dataclass(cls: Any, values: dict[str, Any]) -> Any:
    if list(values) != _describe_class(cls)[2]:
        values = _adapt_to_fields(cls, values)
    instance = object.__new__(cls)
    for name, value in values.items():
        object.__setattr__(instance, name, value)
    return instance


def _adapt_to_fields(cls: Any, values: dict[str, Any]) -> dict[str, Any]:
    """Return a value for each field of a class that has changed since the checkpoint."""
    adapted, class_fields = {}, fields(cls)
    if removed := values.keys() - {field.name for field in class_fields}:
        raise CheckpointError(
            f"The checkpoint has a value for {cls.__name__}.{min(removed)}, and the class no "
            "longer has that field. Restore the field, or start a new run with invoke."
        )
    field: Any
    for field in class_fields:
        value = values.get(field.name, field.default)
        if value is MISSING:
            if field.default_factory is MISSING:
                raise CheckpointError(
                    f"{cls.__name__}.{field.name} is newer than the checkpoint. Give it a default "
                    "value."
                )
            value = field.default_factory()
        adapted[field.name] = value
    return adapted
