"""Snapshots: deep copies of states as trace JSON, which a later mutation cannot alter."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from functools import lru_cache
from itertools import batched, chain
from operator import add, or_
from typing import Any, NamedTuple

from tutor._core.redaction import find_secrets
from tutor._core.sequences import starts_with
from tutor.trace.format import State
from tutor.trace.mutation import MutationDetector
from tutor.trace.scalars import (
    MAX_INTEGER,
    MAX_TEXT_LENGTH,
    TRUNCATED,
    convert_number,
    convert_to_repr,
    format_repr,
    sanitize_text,
)

MAX_VALUE_COUNT = 50_000  # in one field of a state
MAX_DEPTH = 24
MIN_CACHED_LENGTH = 12  # a shorter container is cheaper to convert again
STATES_PER_GENERATION = 16  # so that a prompt stays cached until the next model call


def snapshot_state(state: Any) -> State:
    return Snapshotter().snapshot_state(state)


def snapshot_value(value: Any) -> Any:
    return Snapshotter().snapshot_value(value)


type Items = tuple[Any, ...]


class _CacheEntry(NamedTuple):
    source: Any  # a record, or a container's items; it keeps the key's id in use
    json: Any
    value_count: int
    detector: MutationDetector


class Snapshotter:
    """Converts values to JSON, with secrets redacted. An instance is not thread-safe.

    A snapshot shows every mutation. The JSON of a record, such as a Message, and of the start of
    a long list or dict is reused for as long as its MutationDetector finds no change.
    """

    def __init__(self) -> None:
        self.secrets = find_secrets()
        self.has_truncated = False  # whether any snapshot so far has omitted part of a value
        # Of the latest snapshot or, during one, of the innermost record or sequence.
        self.detector = MutationDetector()
        self._remaining = 0  # of MAX_VALUE_COUNT
        self._ancestors: set[int] = set()  # the ids of the containers being converted
        self._state_count = 0
        # Two generations are kept, so that a value that has left the state is released.
        self._cache: dict[Hashable, _CacheEntry] = {}
        self._previous_cache: dict[Hashable, _CacheEntry] = {}

    def snapshot_state(self, state: Any) -> State:
        """A state that has no fields or keys becomes {"value": state}."""
        self._state_count += 1
        if self._state_count % STATES_PER_GENERATION == 0:
            self._previous_cache, self._cache = self._cache, {}
        if (items := _get_named_items(state)) is None:
            return {"value": self.snapshot_value(state)}
        self._ancestors, self.detector, json = {id(state)}, MutationDetector(), {}
        state_type: type = type(state)
        if not _is_frozen(state_type):
            self.detector.invalidate()
        for key, item in items:
            self._remaining = MAX_VALUE_COUNT
            json[self._convert_key(key)] = self.convert(item)
        return json

    def snapshot_value(self, value: Any, max_value_count: int = MAX_VALUE_COUNT) -> Any:
        self._remaining, self._ancestors = max_value_count, set()
        self.detector = MutationDetector()
        return self.convert(value)

    def convert(self, value: Any) -> Any:
        """Convert one part of the value of the current snapshot."""
        self._remaining -= 1
        value_type = type(value)
        if value_type is str:
            if self.secrets or len(value) > MAX_TEXT_LENGTH or not value.isascii():
                return self._convert_text(value)
            return value
        if value is None or value_type is bool or (value_type is int and abs(value) < MAX_INTEGER):
            return value
        identity = id(value)
        if identity in self._ancestors or len(self._ancestors) > MAX_DEPTH:
            if (scalar := self._convert_scalar(value)) is not None:
                return scalar
            self.detector.invalidate()  # its JSON depends on its ancestors
            self.has_truncated |= identity not in self._ancestors
            reason = "holds itself" if identity in self._ancestors else "nested too deeply to show"
            return {"$repr": f"<{value_type.__name__}: {reason}>"}
        self._ancestors.add(identity)
        json = self._convert_object(value)
        self._ancestors.remove(identity)
        return json

    def convert_fields(self, record: Any) -> State:
        """A subclass overrides this for the records of another library."""
        record_type: type = type(record)
        json: State = {"$type": record_type.__name__}
        for name, omitted in (_get_record_fields(record_type) or {}).items():
            if self._remaining <= 0:
                json["…"], self.has_truncated = {"$repr": TRUNCATED}, True
                break
            item = getattr(record, name, None)
            if omitted is MISSING or not _is_omitted(item, omitted):
                json[name] = self.convert(item)
        return json

    def _convert_object(self, value: Any) -> Any:
        value_type: type = type(value)
        if value_type is dict or value_type is list:
            detector, record_count = self.detector, self.detector.record_count
            detector.watch_container(value)
            if not value:
                return value_type()
            json = self._convert_list(value) if value_type is list else self._convert_dict(value)
            if detector.record_count != record_count:  # a record's == may ignore fields
                detector.invalidate()
            return json
        if value_type is tuple:
            return self._convert_list(value)
        if (record_fields := _get_record_fields(value_type)) is not None:
            return self._convert_record(value, record_fields)
        if (scalar := self._convert_scalar(value)) is not None:
            if value_type.__hash__ is None:  # such as an array of no dimensions, which is mutable
                self.detector.invalidate()
            return scalar
        self.detector.invalidate()
        if isinstance(value, Mapping):
            return self._convert_dict(value)
        if isinstance(value, set | frozenset):
            return self._convert_list(sorted(value, key=format_repr))
        if isinstance(value, list | tuple | deque):
            return self._convert_list(value)
        text = convert_to_repr(value, self.secrets)
        self.has_truncated |= text["$repr"].endswith("…")
        return text

    def _convert_scalar(self, value: Any) -> Any:
        """Return None if `value` is not an enum member, a string or a number."""
        if isinstance(value, Enum):
            return {"$repr": f"{type(value).__name__}.{value.name}"}
        if isinstance(value, str):
            return self._convert_text(value)
        return convert_number(value)

    def _convert_text(self, text: str) -> str:
        self.has_truncated |= len(text) > MAX_TEXT_LENGTH
        return sanitize_text(text, self.secrets)

    def _convert_record(self, record: Any, record_fields: dict[str, Any]) -> Any:
        self.detector.record_count += 1
        entry = self._cache.get(id(record)) or self._previous_cache.get(id(record))
        if entry and self._reuse_entry(id(record), entry):
            return entry.json
        outer_detector, self.detector = self.detector, MutationDetector()
        record_type: type = type(record)
        remaining, is_mutable = self._remaining, not _is_frozen(record_type)
        if is_mutable and record_fields.keys() <= getattr(record, "__dict__", {}).keys():
            self.detector.watch_attributes(record)
        elif is_mutable:  # its fields are slots or properties
            self.detector.invalidate()
        json = self.convert_fields(record)
        if is_mutable and self.detector.record_count:
            self.detector.invalidate()
        self._store_entry(id(record), record, json, remaining, outer_detector)
        return json

    def _convert_dict(self, mapping: Mapping[Any, Any]) -> Any:
        items = (*chain(*mapping.items()),)  # a copy, since a parallel node may resize it
        return self._convert_growing(items, self._convert_pairs, or_)

    def _convert_list(self, items: Iterable[Any]) -> Any:
        return self._convert_growing(tuple(items), self._convert_items, add)

    def _convert_growing[T](
        self, items: Items, convert_part: Callable[[Items], T], join: Callable[[T, T], T]
    ) -> T:
        """Of a long list or dict that has grown, convert only the new items."""
        if len(items) < MIN_CACHED_LENGTH:
            return convert_part(items)
        key, remaining = (join, id(items[0]), id(items[1])), self._remaining
        outer_detector, self.detector = self.detector, MutationDetector()
        entry = self._cache.get(key) or self._previous_cache.get(key)
        if entry and starts_with(items, entry.source) and self._reuse_entry(key, entry):
            new_items = items[len(entry.source) :]
            json: T = join(entry.json, convert_part(new_items)) if new_items else entry.json
        else:
            json = convert_part(items)
        self._store_entry(key, items, json, remaining, outer_detector)
        return json

    def _convert_pairs(self, keys_and_values: Items) -> State:
        json: State = {}
        for key, item in batched(keys_and_values, 2, strict=True):
            if self._remaining <= 0:
                json["…"], self.has_truncated = {"$repr": TRUNCATED}, True
                break
            json[self._convert_key(key)] = self.convert(item)
        return json

    def _convert_items(self, items: Items) -> list[Any]:
        json: list[Any] = []
        for item in items:
            if self._remaining <= 0:
                json.append({"$repr": f"… {TRUNCATED}"})
                self.has_truncated = True
                break
            json.append(self.convert(item))
        return json

    def _reuse_entry(self, key: Hashable, entry: _CacheEntry) -> bool:
        """Account for `entry` as if it were converted again, unless it is outdated or too large."""
        if entry.value_count >= self._remaining or entry.detector.may_have_changed():
            return False
        self._cache[key] = entry
        self._remaining -= entry.value_count
        self.detector.include(entry.detector)
        return True

    def _store_entry(
        self, key: Hashable, source: Any, json: Any, remaining: int, outer: MutationDetector
    ) -> None:
        """Finish a conversion that began with `remaining` values, inside the detector `outer`."""
        detector, self.detector = self.detector, outer
        outer.include(detector)
        if detector.is_valid and self._remaining > 0:
            self._cache[key] = _CacheEntry(source, json, remaining - self._remaining, detector)

    def _convert_key(self, key: Any) -> str:
        if type(key) is str and not self.secrets and len(key) <= MAX_TEXT_LENGTH and key.isascii():
            return key
        return sanitize_text(key if isinstance(key, str) else format_repr(key), self.secrets)


def _get_named_items(value: Any) -> Iterable[tuple[Any, Any]] | None:
    """Return a record's fields or a mapping's items."""
    value_type: type = type(value)
    if (record_fields := _get_record_fields(value_type)) is None:
        return value.items() if isinstance(value, Mapping) else None
    return [
        (name, item)
        for name, omitted in record_fields.items()
        for item in [getattr(value, name, None)]
        if not _is_omitted(item, omitted)
    ]


def _is_omitted(item: Any, omitted: Any) -> bool:
    return type(item) is type(omitted) and item == omitted


@lru_cache(maxsize=256)
def _is_frozen(cls: type) -> bool:
    parameters = getattr(cls, "__dataclass_params__", None)
    return issubclass(cls, tuple) or bool(parameters and parameters.frozen)


@lru_cache(maxsize=256)
def _get_record_fields(cls: type) -> dict[str, Any] | None:
    """Return the fields of a dataclass, named tuple or pydantic model, without `repr=False` ones.

    Each maps to MISSING or, with the metadata "omit_default", to the value that is left out.
    """
    if issubclass(cls, Mapping | Enum):
        return None
    if is_dataclass(cls):
        return {
            field.name: field.default if field.metadata.get("omit_default") else MISSING
            for field in fields(cls)
            if field.repr
        }
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return dict.fromkeys(cls._fields, MISSING)
    if isinstance(model_fields := getattr(cls, "__pydantic_fields__", None), dict):
        return {name: MISSING for name, field in model_fields.items() if field.repr}
    return None
