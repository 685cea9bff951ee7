"""The comments that mark an answer cell, and its starter and solution.

    # exercise: give-up
    # --- starter
    MAX_ATTEMPTS = 5
    # --- solution
    MAX_ATTEMPTS = 2
    # --- end

A cell may have several such blocks, and a block may omit the starter. In Markdown the markers are
<!-- exercise: NAME -->, <!-- starter -->, <!-- solution --> and <!-- end -->.
"""

import re

from tutor.course.errors import CourseError

_EXERCISE = re.compile(
    r"^[ \t]*+(?:#|<!--)[ \t]*+exercise:[ \t]*+(\w[\w-]*?)[ \t]*+(?:-->)?[ \t\r]*+$", re.I | re.M
)
# Editors turn hyphens into dashes, and an unrecognized marker would publish a solution.
_MARKER = re.compile(
    r"\s*(?:#\s*[-\u2013\u2014]+|<![-\u2013\u2014]+[-\s]*)\s*(starter|solution|end)\b.*", re.I
)
_NEXT_MARKERS = {"end": ("starter", "solution"), "starter": ("solution",), "solution": ("end",)}

# The markers of nbgrader and Otter-Grader.
_FOREIGN_MARKER = re.compile(
    r"(?i:^[\W_]*(?:BEGIN|END)[ _-]+(?:SOLUTION|(?:HIDDEN[ _-]+)?TESTS?|MARK[ _-]+SCHEME)[\W_]*$)"
    r"|#.*\bBEGIN (?:SOLUTION|HIDDEN TESTS|MARK SCHEME)\b"  # nbgrader allows text around these
    r"|#\s*(?:SOLUTION(?: NO PROMPT)?|HIDDEN(?: TESTS?)?)\s*$"
    r"|^\s*\*\*SOLUTION:?\*\*|^\s*###\s*(?:HASHED )?AUTOTEST\b"
)


def find_exercise_name(source: str) -> str | None:
    match = _EXERCISE.search(source)
    return match[1] if match else None


def parse_marker(line: str) -> str | None:
    """Return "starter", "solution" or "end" if `line` is that marker."""
    match = _MARKER.fullmatch(line)
    return match[1].lower() if match else None


def has_markers(source: str) -> bool:
    return any(map(parse_marker, source.splitlines()))


def split_source(source: str) -> tuple[str, str]:
    """Return the cell's source as learners get it, and solved."""
    starter, solution = [], []
    section = "end"
    for line in source.splitlines():
        if marker := parse_marker(line):
            if marker not in _NEXT_MARKERS[section]:
                raise CourseError(
                    f"`{line.strip()}` is out of order. The order is starter, solution, end."
                )
            section = marker
            continue
        if section != "solution":
            starter.append(line)
        if section != "starter":
            solution.append(line)
    if section != "end":
        raise CourseError(
            f"Its {section} is never closed. Add `# --- end`, or in Markdown `<!-- end -->`. "
            "A heading, a python fence or two blank lines end a Markdown cell."
        )
    if starter == solution:
        raise CourseError(
            "It marks no solution. Put it between `# --- solution` and `# --- end`, or in "
            "Markdown between `<!-- solution -->` and `<!-- end -->`."
        )
    return "\n".join(starter).rstrip(), "\n".join(solution).rstrip()


def reject_foreign_markers(source: str) -> None:
    """Raise if `source` marks a secret in another tool's syntax, which would not remove it."""
    for line in source.splitlines():
        if _FOREIGN_MARKER.search(line):
            raise CourseError(
                f"`{line.strip():.80}` is another tool's marker, so students would get what it "
                "marks. Put a solution between `# --- solution` and `# --- end`, and hidden tests "
                "and mark schemes in hidden.py."
            )
