"""Finding the student whom an instructor names."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set

from tutor.grading.lms.csv_file import SheetError, normalize_text


class StudentIndex:
    def __init__(
        self, names: Iterable[tuple[str, str]], keys_by_level: Mapping[str, Set[str]] | None = None
    ) -> None:
        """`names` pairs a student's key with each name or id that they have.

        `keys_by_level` has the students who are known to belong to each level's assignment.
        """
        self._keys_by_level = keys_by_level or {}
        self._keys_by_name: defaultdict[str, set[str]] = defaultdict(set)
        for key, name in names:
            self._keys_by_name[normalize_text(name)].add(key)
            self._keys_by_name[normalize_text(key)].add(key)

    def find_key(self, student: str, level: str = "") -> str | None:
        """Return the key of `student`, a name, id or key. Raise a SheetError if it is ambiguous."""
        # grades.csv puts a ' before a name that looks like a formula.
        spellings = normalize_text(student), normalize_text(student.removeprefix("'"))
        keys = self._keys_by_name[spellings[0]] or self._keys_by_name[spellings[1]]
        if student in keys:
            return student
        if all(key.startswith("moodle:") for key in keys):
            keys = self._select_participants(keys, level) or keys
        if len(keys) > 1:
            choices = ", ".join(sorted(keys))
            raise SheetError(f"{student!r} could be {len(keys)} students. Write one of {choices}.")
        return min(keys, default=None)

    def _select_participants(self, keys: set[str], level: str) -> set[str]:
        """Moodle gives a student another id in each assignment."""
        groups = self._keys_by_level.values()
        if not level:  # the newest assignment's participants
            own_groups = (keys & group for group in groups)
            return max(own_groups, key=lambda own: [(len(k), k) for k in sorted(own)], default=keys)
        if level in self._keys_by_level:
            return keys & self._keys_by_level[level]
        return keys.difference(*groups)
