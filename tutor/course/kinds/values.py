"""Arguments and return values as JSON, so that they can cross between the grader and a kernel.

Strings, finite floats, small integers, booleans, None and lists are stored as themselves. Any
other value is {"type": tag, "value": JSON data}.
"""

import cmath
import math
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from importlib import import_module
from typing import Any
lazy from decimal import Decimal
lazy from fractions import Fraction

from tutor.course.errors import UnfitAnswer

MAX_VALUE_COUNT = 200_000
_NUMBER_TAGS = ("int", "float", "float32", "complex", "Fraction", "Decimal")


def encode_value(root: Any) -> Any:
    """Convert `root` to JSON data. Raise UnfitAnswer if it has over MAX_VALUE_COUNT parts."""
    value_count = 0

    def encode(value: Any) -> Any:
        nonlocal value_count
        value_count += 1
        if value_count > MAX_VALUE_COUNT:
            raise UnfitAnswer(
                f"The value has more than {MAX_VALUE_COUNT:,} items, which is the most that a "
                "check compares."
            )
        return _encode_container(value, lambda items: [*map(encode, items)]) or _encode_scalar(
            value
        )

    return encode(root)


def _tag(tag: str, value: Any, **extra: Any) -> dict[str, Any]:
    return {"type": tag, "value": value, **extra}


def _is_instance(value: Any, module: str, class_name: str) -> bool:
    """isinstance, without importing `module`: if it is not loaded, it has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def _encode_container(value: Any, encode_all: Callable[[Iterable[Any]], list[Any]]) -> Any:
    """Return None unless `value` is a container."""
    if _is_instance(value, "pandas", "DataFrame"):
        columns = (value.iloc[:, index].tolist() for index in range(value.shape[1]))
        items = encode_all([list(value.columns), list(value.index), [*columns]])
        return _tag("DataFrame", items, index_names=encode_all(value.index.names))
    if _is_instance(value, "pandas", "Series"):
        items, (name,) = encode_all([list(value.index), value.tolist()]), encode_all([value.name])
        return _tag("Series", items, index_names=encode_all(value.index.names), name=name)
    if _is_instance(value, "numpy", "ndarray") and value.ndim:
        return _tag(
            "array", encode_all(value.view(sys.modules["numpy"].ndarray)), dtype=str(value.dtype)
        )
    if isinstance(value, Mapping):
        return _tag("dict", encode_all(map(list, value.items())))
    if isinstance(value, Set):
        return _tag("set", sorted(encode_all(value), key=repr))
    if isinstance(value, tuple):
        return _tag("tuple", encode_all(value))
    if is_dataclass(value) and not isinstance(value, type):
        attributes = ([field.name, getattr(value, field.name)] for field in fields(value))
        return _tag("dataclass", encode_all([type(value).__name__, [*attributes]]))
    return encode_all(value) if isinstance(value, list) else None


def _encode_scalar(value: Any) -> Any:
    if _is_instance(value, "numpy", "float32"):
        return _tag("float32", str(value))
    if _is_instance(value, "numpy", "datetime64"):
        value = value.astype("datetime64[us]")  # item() of nanoseconds is an int
    if _is_instance(value, "numpy", "generic") or _is_instance(value, "numpy", "ndarray"):
        value = value.item()
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, list):  # an empty one
        return []
    if isinstance(value, int):
        return int(value) if value.bit_length() < 1000 else _tag("int", hex(value))
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else _tag("float", str(value))
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas's missing values
        return _tag("float", "nan")
    if isinstance(value, date):
        return _tag("datetime" if isinstance(value, datetime) else "date", value.isoformat())
    if isinstance(value, bytes):
        return _tag("bytes", value.hex())
    if isinstance(value, complex | Fraction | Decimal):
        return _tag(type(value).__name__, str(value))
    return _tag("object", re.sub(r" at 0x\w+", "", repr(value)))


def decode_value(data: Any) -> Any:
    """Rebuild a value. Raise TypeError for a type that `encode_value` only describes."""
    if isinstance(data, list):
        return [*map(decode_value, data)]
    if not isinstance(data, dict):
        return data
    value = decode_value(data["value"])
    match data["type"]:
        case "DataFrame":
            labels, index, columns = value
            index = _build_index(index, data["index_names"])
            frame = import_module("pandas").DataFrame(dict(enumerate(columns)), index=index)
            return frame.set_axis(labels, axis="columns")
        case "Series":
            index, name = _build_index(value[0], data["index_names"]), decode_value(data["name"])
            return import_module("pandas").Series(value[1], index=index, name=name)
        case "array":
            return import_module("numpy").array(value, dtype=data["dtype"])
        case "dataclass" | "object":
            raise TypeError(f"{format_value(data)} cannot be sent to a student's function")
    constructors: dict[str, Callable[[Any], Any]] = {
        "dict": dict,
        "set": set,
        "tuple": tuple,
        "int": lambda text: int(text, 16),
        "float": float,
        "float32": float,
        "complex": complex,
        "Fraction": lambda text: Fraction(text),
        "Decimal": lambda text: Decimal(text),
        "bytes": bytes.fromhex,
        "date": date.fromisoformat,
        "datetime": datetime.fromisoformat,
    }
    return constructors[data["type"]](value)


def _build_index(labels: list[Any], names: list[Any]) -> Any:
    index = import_module("pandas").Index(labels, tupleize_cols=len(names) > 1)
    return index.set_names(decode_value(names))


def _split_tag(data: Any) -> tuple[str, Any]:
    if isinstance(data, dict):
        return data["type"], data["value"]
    return type(data).__name__, data


def are_equal(actual: Any, expected: Any, tolerance: float | None = None) -> bool:
    """Compare two encoded values. Lists, tuples and arrays with equal items are equal."""
    (actual_tag, actual_value), (expected_tag, expected_value) = map(_split_tag, (actual, expected))
    tags = {actual_tag, expected_tag}
    if tags <= {*_NUMBER_TAGS, "bool"}:
        return _are_close(decode_value(actual), decode_value(expected), tags, tolerance)
    if actual_tag != expected_tag and not tags <= {"list", "tuple", "array"}:
        return False
    if not isinstance(expected_value, list):
        return bool(actual_value == expected_value)
    if expected_tag in ("dict", "set"):
        actual_value, expected_value = (
            sorted(items, key=lambda item: _get_sort_key(item[0] if "dict" in tags else item))
            for items in (actual_value, expected_value)
        )
    return len(actual_value) == len(expected_value) and all(
        are_equal(*pair, tolerance) for pair in zip(actual_value, expected_value, strict=True)
    )


def _get_sort_key(data: Any) -> tuple[Any, ...]:
    """Order dict keys and set items, with 1 and 1.0 at the same index."""
    tag, value = _split_tag(data)
    if isinstance(value, list):
        return 0, [*map(_get_sort_key, value)]
    return (
        (1, decode_value(data)) if tag in {*_NUMBER_TAGS, "bool"} - {"complex"} else (2, repr(data))
    )


def _are_close(actual: Any, expected: Any, tags: set[str], tolerance: float | None) -> bool:
    if actual == expected or (actual != actual and expected != expected):  # NaN equals NaN
        return True
    if tolerance is None and tags <= {"int", "bool", "Fraction", "Decimal"}:  # exact types
        return False
    relative_tolerance = 1e-6 if "float32" in tags else 1e-9
    try:  # 1e-12 absorbs rounding at zero, and at the edge of `tolerance`
        return cmath.isclose(
            actual, expected, rel_tol=relative_tolerance, abs_tol=(tolerance or 0) + 1e-12
        )
    except OverflowError:
        return False


def format_value(data: Any) -> str:
    """Return an encoded value as Python-like text that does not depend on a library's version."""
    tag, value = _split_tag(data)
    if not isinstance(value, list):
        if tag == "bytes":
            return repr(bytes.fromhex(value))
        return value if isinstance(data, dict) else repr(value)
    match tag:
        case "dict":
            return "{" + ", ".join(f"{format_value(k)}: {format_value(v)}" for k, v in value) + "}"
        case "dataclass":
            return f"{value[0]}({', '.join(f'{k}={format_value(v)}' for k, v in value[1])})"
        case "DataFrame":
            columns = _tag("dict", [*zip(value[0], value[2], strict=True)])
            return f"DataFrame({format_value(columns)}, index={format_value(value[1])})"
        case "Series":
            return f"Series({format_value(value[1])}, index={format_value(value[0])})"
    template = {"list": "[{}]", "tuple": "({})", "set": "{{{}}}" if value else "set()"}
    return template.get(tag, "array([{}])").format(", ".join(map(format_value, value)))
