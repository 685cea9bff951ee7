"""Comparing sequences by the identity of their items."""

from collections.abc import Sequence
from operator import is_
from typing import Any


def starts_with(items: Sequence[Any], prefix: Sequence[Any]) -> bool:
    """Whether `items` begins with the very objects of `prefix`, and not merely equal ones."""
    if items is prefix:
        return True
    return len(items) >= len(prefix) and all(map(is_, items, prefix, strict=False))
