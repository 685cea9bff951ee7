"""Detecting in-place changes to a value, faster than a new snapshot of it would."""

from typing import Any


class MutationDetector:
    """Holds each list, dict and object of one value, with a shallow copy of its content.

    The comparison is by ==, so a caller must `invalidate` it if a watched container holds a
    record, whose class may define == in another way.
    """

    def __init__(self) -> None:
        self.is_valid = True
        self.record_count = 0  # of the dataclasses and the like inside the value
        self._containers: list[Any] = []
        self._container_copies: list[Any] = []
        self._objects: list[Any] = []  # not their __dict__, which pydantic may replace
        self._attribute_copies: list[dict[str, Any]] = []

    def watch_container(self, container: list[Any] | dict[Any, Any]) -> None:
        if self.is_valid:
            self._containers.append(container)
            self._container_copies.append(container.copy())

    def watch_attributes(self, owner: object) -> None:
        self._objects.append(owner)
        self._attribute_copies.append(vars(owner).copy())

    def invalidate(self) -> None:
        """Note that the value can change in a way that only a new snapshot reveals."""
        self.is_valid = False

    def include(self, other: MutationDetector) -> None:
        """Also watch everything that `other` watches."""
        self.is_valid &= other.is_valid
        self.record_count += other.record_count
        if self.is_valid:
            self._containers += other._containers
            self._container_copies += other._container_copies
            self._objects += other._objects
            self._attribute_copies += other._attribute_copies

    def may_have_changed(self) -> bool:
        try:
            return (
                not self.is_valid
                or self._containers != self._container_copies
                or list(map(vars, self._objects)) != self._attribute_copies
            )
        except Exception:  # a new item, such as an array, has no plain equality
            return True
