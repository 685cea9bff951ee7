"""One level's directory.

level.toml     its slug, its notebook's name, its title, and the other files that students need
lesson.md      the lesson; or lesson.py, or lesson.ipynb
exercises.py   EXERCISES, with their public cases
hidden.py      HIDDEN: more cases, answer keys and rubrics (optional)
answers.py     ANSWERS: right and wrong samples for the self-tests
built.json     generated: the notebook's cells, and how each starter behaves
releases.json  generated: digests of the cells of each release so far
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from tutor.course import files
from tutor.course.errors import CourseError
from tutor.course.exercise import Case, Exercise, Mistake
from tutor.engine.diagnostics.suggestions import suggest_name

BUILT_IN_DIRECTORY = Path(__file__).resolve().parent.parent / "levels"
BASELINE_FILE = "built.json"
HISTORY_FILE = "releases.json"
LESSON_FILES = ("lesson.md", "lesson.py", "lesson.ipynb")
PRIVATE_FILES = (*LESSON_FILES, "hidden.py", "answers.py", BASELINE_FILE)


class Level:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.settings_path = directory / "level.toml"
        settings = files.read_settings(
            self.settings_path,
            required={"slug": (str,), "notebook": (str,), "title": (str,)},
            optional={
                "files": (list,),
                "part": (str,),
                "due": (str, datetime, date),
                "late_penalty": (float, int),
            },
        )
        self.slug: str = files.validate_identifier(settings["slug"], self.settings_path)
        stem = settings["notebook"].removesuffix(".ipynb")
        self.notebook = f"{files.validate_identifier(stem, self.settings_path)}.ipynb"
        self.title: str = settings["title"]
        self.files: list[str] = [str(name) for name in settings.get("files", [])]
        self.part: str | None = settings.get("part")  # a heading in the course map
        self.due: str | None = str(settings["due"]) if "due" in settings else None
        self.late_penalty: float | None = settings.get("late_penalty")
        self.cached_baseline: Any = None  # belongs to baseline.load_baseline

    @property
    def is_built_in(self) -> bool:
        return self.directory.parent == BUILT_IN_DIRECTORY

    @property
    def lesson(self) -> Path | None:
        """The lesson's path. A released level has none."""
        paths = [path for name in LESSON_FILES if (path := self.directory / name).exists()]
        if len(paths) > 1:
            raise CourseError(
                f"{self.directory} has {paths[0].name} and {paths[1].name}. Keep one."
            )
        return paths[0] if paths else None

    @cached_property
    def fingerprint(self) -> str:
        """A digest of every file that a score can depend on."""
        # Unlisted files count too: hidden.py may read its cases from one.
        roots = [*self.directory.glob("[!._]*"), *(self.directory / name for name in self.files)]
        paths = {*self.directory.glob("_*"), *(p for root in roots for p in _list_files(root))}
        unscored = ("answers.py", "level.toml", BASELINE_FILE, HISTORY_FILE)
        paths -= {self.directory / name for name in unscored}
        digest = hashlib.sha256(json.dumps([self.slug, self.files]).encode())
        for path in sorted(paths, key=Path.as_posix):
            if path.is_file():
                digest.update(path.name.encode() + path.read_bytes().replace(b"\r\n", b"\n"))
        return digest.hexdigest()[:20]

    def list_public_files(self) -> list[str]:
        """Return the relative path of each file in `files`, with directories expanded."""
        root, names = self.directory.resolve(), []
        for name in self.files:
            listed = self.directory / name
            if not listed.exists() or ".." in name or not listed.is_relative_to(self.directory):
                raise CourseError(
                    f"{self.settings_path} lists {name!r}, which is not in {self.directory}."
                )
            for path in _list_files(listed):
                relative_path, target = path.relative_to(self.directory).as_posix(), path.resolve()
                if target.name.lower() in PRIVATE_FILES or not target.is_relative_to(root):
                    raise CourseError(
                        f"{self.settings_path} lists {relative_path!r}, which is private or links "
                        "to a file outside the level. Remove it from `files`."
                    )
                names.append(relative_path)
        return names

    def load_variable(self, module: str, name: str, default: Any) -> Any:
        """Return a variable of the level's file `module`.py, or `default` without that file."""
        path = self.directory / f"{module}.py"
        return files.load_variable(path, name, self.fingerprint) if path.exists() else default

    @property
    def exercises(self) -> tuple[Exercise, ...]:
        """The exercises, with the contents of hidden.py if this copy of the course has it."""
        with files.LOAD_LOCK:
            return self._exercises

    @cached_property
    def _exercises(self) -> tuple[Exercise, ...]:
        public = self.load_variable("exercises", "EXERCISES", [])
        _validate_exercises(public, self.directory / "exercises.py")
        hidden, hidden_path = (
            self.load_variable("hidden", "HIDDEN", {}),
            self.directory / "hidden.py",
        )
        if not isinstance(hidden, dict):
            raise CourseError(f'{hidden_path}: write HIDDEN = {{"exercise": [Case(...)]}}.')
        for name in hidden.keys() - {exercise.name for exercise in public}:
            raise CourseError(
                f"{hidden_path} has an entry {name!r}, and there is no such exercise."
            )
        exercises = []
        for exercise in public:
            location = f"{hidden_path}, {exercise.name!r}"
            try:
                exercises.append(exercise.merge_hidden(hidden.get(exercise.name)))
            except (CourseError, TypeError) as error:
                raise CourseError(f"{location}: {error}") from None
            _validate_cases(exercises[-1].cases, location)
        return tuple(exercises)

    def get_exercise(self, name: str) -> Exercise:
        by_name = {exercise.name: exercise for exercise in self.exercises}
        if not isinstance(name, str) or name not in by_name:
            advice = suggest_name(str(name), by_name) or f"It has: {', '.join(map(repr, by_name))}."
            raise CourseError(f"Level {self.slug!r} has no exercise named {name!r:.80}. {advice}")
        return by_name[name]

    def __repr__(self) -> str:
        return f"<Level {self.slug!r}>"


def _list_files(path: Path) -> list[Path]:
    """Return [path], or the files below it, without dot files and bytecode caches."""
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.is_file()
        and not any(part.startswith((".", "__pycache__")) for part in file.relative_to(path).parts)
    )


def _validate_exercises(exercises: Any, path: Path) -> None:
    if not files.is_list_of(Exercise, exercises):
        raise CourseError(f"{path}: EXERCISES must be a list of Exercise(...).")
    _require_unique((e.name for e in exercises), f"{path}: two exercises are named")
    answer_names = (exercise.answer for exercise in exercises if exercise.answer)
    _require_unique(answer_names, f"{path}: two exercises have the answer")
    for exercise in exercises:
        location = f"{path}, {files.validate_identifier(exercise.name, path)!r}"
        _validate_cases(exercise.cases, location)
        if any(case.hidden for case in exercise.cases):
            raise CourseError(
                f"{location}: students get this file. Move hidden cases to hidden.py."
            )
        if getattr(exercise.trial, "__name__", "") == "run_graph":
            raise CourseError(f"{location}: write `trial=run_graph()`, with the parentheses.")
        if isinstance(exercise.hints, str):
            raise CourseError(f"{location}: hints must be a list, even of one.")
        if not files.is_list_of(Mistake, exercise.mistakes):
            raise CourseError(f"{location}: mistakes must be a list of Mistake(...), even of one.")


def _validate_cases(cases: Any, location: str) -> None:
    if not files.is_list_of(Case, cases):
        raise CourseError(f"{location}: cases must be a list of Case(...), even of one.")
    _require_unique((case.name for case in cases), f"{location}: two cases are named")
    for case in cases:
        if not isinstance(case.points, int | float) or not 0 <= case.points < float("inf"):
            raise CourseError(
                f"{location}: the points of {case.name!r} must be a number from 0 up."
            )
        try:
            json.dumps(case.input)
        except (TypeError, ValueError) as error:
            raise CourseError(
                f"{location}: the input of {case.name!r} must be JSON data ({error})."
            ) from None


def _require_unique(names: Iterable[str], message_prefix: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise CourseError(f"{message_prefix} {name!r}. Each needs its own.")
