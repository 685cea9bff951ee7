"""Detects the level of a submitted notebook, whatever its file name and metadata have become."""

import re
from collections.abc import Sequence

from tutor.course.level import Level
from tutor.course.source_names import find_defined_names
from tutor.grading.submissions.notebook import SubmittedNotebook

_LEVEL_CALL = re.compile(
    # The literal comes first, so that the search skips to it.
    r"""level\((?:(?<=\btutor\.level\()|(?<![\w.]level\())\s*(?:slug\s*=\s*)?["']([\w-]+)["']"""
)
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_EXERCISE_NAME = re.compile(r"""(?:#[ \t]*exercise:[ \t]*|\.(?:check|hint)\(\s*["'])([\w-]+)""")


def find_opened_slugs(code: str) -> set[str]:
    return set(_LEVEL_CALL.findall(_COMMENT.sub("", code)))


def detect_level(notebook: SubmittedNotebook, levels: Sequence[Level]) -> Level | None:
    """Return the level that the code opens or, failing that, the one whose exercises it names."""
    code = notebook.code
    opened_slugs = find_opened_slugs(code)
    if opened_slugs:  # this avoids loading the other levels' exercises
        levels = [level for level in levels if level.slug in opened_slugs]
    exercise_names = set(_EXERCISE_NAME.findall(code))
    defined_names = find_defined_names(code)
    tagged_slug = notebook.metadata.get("level") if isinstance(notebook.metadata, dict) else None

    def compute_rank(level: Level) -> tuple[bool, int, bool, int]:
        name_count = sum(exercise.name in exercise_names for exercise in level.exercises)
        answer_count = sum(exercise.answer in defined_names for exercise in level.exercises)
        if exercise_names and not name_count and not answer_count:
            return False, 0, False, 0  # another course may use the same slug
        # One matching function name alone could be a coincidence.
        is_significant = name_count or 2 * answer_count > len(level.exercises)
        return (
            level.slug in opened_slugs,
            name_count,
            level.slug == tagged_slug,
            answer_count if is_significant else 0,
        )

    ranks = [compute_rank(level) for level in levels]
    best_rank = max(ranks, default=(False, 0, False, 0))
    is_unique = any(best_rank) and ranks.count(best_rank) == 1
    return levels[ranks.index(best_rank)] if is_unique else None
