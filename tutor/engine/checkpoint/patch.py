"""The difference between two JSON values.

A patch is one of:

- `[value]`: replace the value.
- `{key: patch}`: change or append keys of an object. A patch of `[]` deletes its key.
- `[start, stop, items]`: replace that slice of an array or a string.
- `[start, stop, items, {index: patch}]`: the same, and change items in front of the slice.
"""

from itertools import compress, count
from operator import is_not
from typing import Any

MIN_STRING_LENGTH = 64  # a shorter string is replaced


def create_patch(old: Any, new: Any) -> Any:
    """Return the patch from `old` to `new`, or None if they are the same."""
    if old is new:
        return None
    cls = type(new)
    if type(old) is not cls:
        return [new]
    if cls is dict:
        return _create_object_patch(old, new)
    if cls is list:
        return _create_array_patch(old, new)
    if cls is str:
        if old == new:
            return None
        if len(old) >= MIN_STRING_LENGTH and new.startswith(old):
            return [len(old), len(old), new[len(old) :]]
        return [new]
    return None if _is_same(old, new) else [new]


def apply_patch(old: Any, patch: Any) -> Any:
    """Return the patched value. It shares its unchanged parts with `old`, which stays intact."""
    if patch is None:
        return old
    if type(patch) is dict:
        new = old.copy()
        for key, item_patch in patch.items():
            if item_patch == []:
                del new[key]
            else:
                new[key] = apply_patch(old.get(key), item_patch)
        return new
    if len(patch) == 1:
        return patch[0]
    start, stop, items, *item_patches = patch
    new = old[:start] + items + old[stop:]
    for index, item_patch in item_patches[0].items() if item_patches else ():
        new[int(index)] = apply_patch(old[int(index)], item_patch)
    return new


def _is_same(old: Any, new: Any) -> bool:
    # == alone ignores key order, and equates 1 with True and 0.0 with -0.0.
    return old is new or (old == new and repr(old) == repr(new))


def _create_object_patch(old: dict[str, Any], new: dict[str, Any]) -> Any:
    patch: dict[str, Any] = {}
    if list(old) != list(new):
        kept_keys = [key for key in old if key in new]
        if kept_keys != list(new)[: len(kept_keys)]:
            return [new]  # a patch cannot reorder keys
        patch = {key: [] for key in old if key not in new}
    for key, value in new.items():
        if key not in old:
            patch[key] = [value]
        elif old[key] is not value and (item_patch := create_patch(old[key], value)):
            patch[key] = item_patch
    return patch or None


def _create_array_patch(old: list[Any], new: list[Any]) -> Any:
    overlap = min(len(old), len(new))
    # The encoder reuses unchanged items, so this skips most of a long array without a Python loop.
    start = next(compress(count(), map(is_not, old, new, strict=False)), overlap)
    while start < overlap and _is_same(old[start], new[start]):
        start += 1
    if start == len(old) == len(new):
        return None
    suffix = 0
    while start + suffix < overlap and _is_same(old[-1 - suffix], new[-1 - suffix]):
        suffix += 1
    stop = overlap - suffix
    item_patches = {
        str(index): item_patch
        for index in range(start, stop)
        if (item_patch := create_patch(old[index], new[index]))
    }
    splice = [stop, len(old) - suffix, new[stop : len(new) - suffix]]
    return [*splice, item_patches] if item_patches else splice
