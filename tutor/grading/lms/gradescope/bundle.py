"""Builds the zip from which Gradescope builds its autograder."""

import re
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from tutor._core.errors import TutorError
from tutor._core.files import open_atomically
from tutor.course.baseline import load_baseline
from tutor.course.catalog import Course
from tutor.course.distribution.export import export_course
from tutor.course.distribution.vendoring import copy_package
from tutor.course.files import read_text
from tutor.course.level import Level
from tutor.grading.grader import open_grader
from tutor.grading.lms.gradescope.settings import AutograderSettings, get_limits

_TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
_INTERACTIVE_PACKAGES = ("jupyterlab", "notebook")  # nobody opens a notebook in the container


def build_autograder(
    course: Course, slugs: Sequence[str], output_path: Path, settings: AutograderSettings
) -> float:
    """Write the zip, and return the points that it can award.

    It holds this copy of graph-tutor, so Gradescope grades as this machine does.
    """
    levels = [course.get_level(slug) for slug in dict.fromkeys(slugs)] or course.levels
    if not slugs and len(levels) != 1:
        known_slugs = ", ".join(level.slug for level in levels)
        raise TutorError(f"Name each level of the assignment with --level: {known_slugs}.")
    if output_path.exists() and not _is_autograder(output_path):
        raise TutorError(f"{output_path} exists and is not an autograder. Choose another --out.")
    for level in levels:
        if not any(exercise.cases for exercise in level.exercises):
            raise TutorError(f"The level {level.slug!r} has no exercise that can be autograded.")
    texts = {
        "settings.json": settings.to_json(),
        "python-version": f"{sys.version_info.major}.{sys.version_info.minor}",
        "requirements.txt": "\n".join(_iterate_requirements(course, levels)),
    }
    # The zip has no solutions, so they are verified now, under the container's limits.
    with open_grader(course, limits=get_limits(len(levels))) as grader:
        grader.verify_levels(levels)
    with tempfile.TemporaryDirectory() as temporary_directory:
        source = Path(temporary_directory)
        copy_package(source / "lib/tutor")
        export_course(course, source / "course", levels, include_hidden=True)
        for name, text in texts.items():
            (source / name).write_bytes(text.encode() + b"\n")
        _write_zip(source, output_path)
    return sum(
        load_baseline(level).get_max_score(exercise)
        for level in levels
        for exercise in level.exercises
        if exercise.cases
    )


def _write_zip(source: Path, output_path: Path) -> None:
    output_path.parent.mkdir(parents=True, exist_ok=True)
    with (
        open_atomically(output_path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for name in ("setup.sh", "run_autograder"):
            # Executable and with Unix line endings, even when built on Windows.
            script = zipfile.ZipInfo(name)
            script.create_system, script.external_attr = 3, 0o100755 << 16
            archive.writestr(script, (_TEMPLATE_DIRECTORY / name).read_text(encoding="utf-8"))
        for path in sorted(source.rglob("*")):
            archive.write(path, path.relative_to(source))


def _is_autograder(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return {"run_autograder", "settings.json"} <= set(archive.namelist())


def _iterate_requirements(course: Course, levels: Sequence[Level]) -> Iterator[str]:
    """Yield our dependencies and the lessons' imports as installed here, then the course's own."""
    baselines = [it for level in levels for it in load_baseline(level).exercises.values()]
    imported_names = {name for baseline in baselines for name in baseline.imports} - {"tutor"}
    providers = metadata.packages_distributions()
    requirements = {
        distribution: distribution
        for name in sorted(imported_names)
        for distribution in providers.get(name, ())
    }
    for requirement in metadata.requires("graph-tutor") or []:
        name, marker = re.split(r"[^\w.-]", requirement)[0], requirement.partition(";")[2]
        if "extra" not in marker and name not in _INTERACTIVE_PACKAGES:
            requirements[name] = requirement
    for name, requirement in requirements.items():
        with suppress(metadata.PackageNotFoundError):  # such as a Linux package, on macOS
            requirement = f"{name}=={metadata.version(name)}"
        yield requirement
    if (course_requirements := course.directory / "requirements.txt").exists():
        yield read_text(course_requirements)
