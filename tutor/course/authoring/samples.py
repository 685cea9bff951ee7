"""Sample answers, with which a course tests itself. A level lists them in answers.py."""

from collections.abc import Mapping
from dataclasses import dataclass
from textwrap import dedent

from tutor.course.errors import CourseError


@dataclass(frozen=True)
class Sample:
    says: str | None  # text that the check's message must contain; None for a right answer
    cell: str | Mapping[str, str]

    def build_source(self, solution: str) -> str:
        if isinstance(self.cell, str):
            return dedent(self.cell).strip()
        for old, new in self.cell.items():
            if old not in solution:
                raise CourseError(f"It replaces {old!r}, which is not in the solution.")
            solution = solution.replace(old, new)
        return solution


def right(cell: str | Mapping[str, str]) -> Sample:
    """An answer that must pass: a whole cell, or {old: new} replacements in the solution."""
    return Sample(None, cell)


def wrong(says: str, cell: str | Mapping[str, str]) -> Sample:
    """An answer that must fail, with a message that contains `says`."""
    return Sample(says, cell)
