"""A course: a directory with course.toml, and a subdirectory for each level."""

import os
from functools import cache, cached_property
from pathlib import Path

from tutor._core.environment import is_headless
from tutor.course.errors import CourseError
from tutor.course.files import LOAD_LOCK, read_settings
from tutor.course.level import BUILT_IN_DIRECTORY, Level
from tutor.engine.diagnostics.suggestions import suggest_name

RELEASE_MARKER = "course/released.txt"  # only a directory written by `tutor release` has it


class Course:
    def __init__(self, directory: str | os.PathLike[str] = BUILT_IN_DIRECTORY) -> None:
        self.directory = Path(directory).resolve()
        settings_path = self.directory / "course.toml"
        if not settings_path.is_file():
            raise CourseError(f"{self.directory} is not a course: it has no course.toml.")
        self.title: str = read_settings(settings_path, {"title": (str,)}, {})["title"]

    @property
    def is_built_in(self) -> bool:
        return self.directory == BUILT_IN_DIRECTORY

    @property
    def levels(self) -> list[Level]:
        """The levels, sorted by notebook name. Every thread gets the same objects."""
        with LOAD_LOCK:
            return self._levels

    @cached_property
    def _levels(self) -> list[Level]:
        directories = [path.parent for path in self.directory.glob("[!._]*/level.toml")]
        levels = sorted(map(Level, directories), key=lambda level: level.notebook)
        for setting in ("slug", "notebook"):
            by_value: dict[str, Level] = {}
            for level in levels:
                first = by_value.setdefault(getattr(level, setting).lower(), level)
                if first is not level:
                    raise CourseError(
                        f"{first.directory} and {level.directory} have the same {setting}. Change "
                        "one in its level.toml."
                    )
        return levels

    def get_level(self, slug: str) -> Level:
        by_slug = {level.slug: level for level in self.levels}
        if slug not in by_slug:
            advice = suggest_name(str(slug), by_slug) or f"It has: {', '.join(by_slug)}."
            raise CourseError(
                f"The course {self.title!r} has no level {slug!r}. {advice} A level from your "
                "instructor needs their `course` directory beside the notebook."
            )
        return by_slug[slug]


@cache
def _load_pinned_course(directory: str) -> Course:
    """Nobody edits a course during a headless run, so the grader's fork server loads it once."""
    return Course(directory)


def find_nearby_course() -> Course:
    """Return the course of the working directory: an instructor's, or else the built-in one."""
    if directory := os.environ.get("TUTOR_COURSE"):
        return _load_pinned_course(directory) if is_headless() else Course(directory)
    for parent in [Path.cwd(), *Path.cwd().parents][:3]:
        for candidate in (parent / "course", parent):
            if (candidate / "course.toml").is_file():
                return Course(candidate)
    return Course()
