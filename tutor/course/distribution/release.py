"""Writes what students get: the public part of a course, and a copy of graph-tutor.

A release has no notebook files, so that extracting one never overwrites a student's work.
`tutor start` renders them from the baselines in the `course` directory.
"""

import json
import re
import shutil
import tempfile
import zipfile
from contextlib import suppress
from importlib.metadata import metadata
from pathlib import Path

from tutor._core.files import open_atomically, write_atomically
from tutor.course.authoring.notebooks import is_unedited
from tutor.course.catalog import RELEASE_MARKER, Course
from tutor.course.cells import parse_cell
from tutor.course.distribution.export import export_course
from tutor.course.distribution.vendoring import write_project
from tutor.course.errors import CourseError
from tutor.course.files import read_text
from tutor.course.manifest import (
    Manifest,
    add_to_history,
    build_manifest,
    compute_cell_digests,
)

RUN_COMMAND = "uv run --no-project --python 3.15 --with-requirements requirements.txt"
_TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
_PROJECT_DIRECTORY = "binder/graph-tutor"
_STAGING_PREFIX = ".tutor-staging-"
_LEARNER_EXTRAS = ("langgraph", "mcp")
_CREATE_NOTEBOOKS = '"$kernel/bin/tutor" start . --no-lab\n'
_BLOCK_START = "# Written by `tutor release`, from the course's requirements.txt:\n"
_BLOCK_END = "# End of the lines written by `tutor release`.\n"


def write_release(course: Course, output_path: Path) -> None:
    """Write a directory, or a zip file if `output_path` ends in .zip."""
    if not course.levels:
        raise CourseError(f"{course.directory} has no level: no subdirectory has a level.toml.")
    # These load every baseline, so an invalid lesson stops the release before any write.
    manifests = {level: build_manifest(level) for level in course.levels}
    is_zip = output_path.suffix.lower() == ".zip"
    old_notebooks = [] if is_zip else _find_old_notebooks(output_path)
    for path in old_notebooks:
        _record_old_release(course, path)
    for level, manifest in manifests.items():
        if not level.is_built_in:
            add_to_history(level, manifest)
    if is_zip:
        _write_zip(course, output_path)
    else:
        _write_directory(course, output_path)
        for path in old_notebooks:
            path.unlink()


def _find_old_notebooks(directory: Path) -> list[Path]:
    """Return the level notebooks in an earlier release. Raise if `directory` is anything else."""
    names = [path.name for path in directory.glob("*")]
    has_files = any(name != ".git" and not name.startswith(_STAGING_PREFIX) for name in names)
    if has_files and not (directory / RELEASE_MARKER).exists():
        raise CourseError(
            f"{directory} has other files in it, and students would get those too. Name a new "
            "directory."
        )
    for path in directory.glob("my-work*.zip"):
        raise CourseError(f"{path} holds somebody's work, and students would get it. Move it.")
    notebooks = [path for path in directory.glob("*.ipynb") if b'"tutor":' in path.read_bytes()]
    backups = [*directory.glob("backups/*.ipynb"), *directory.glob(".ipynb_checkpoints/*.ipynb")]
    for path in notebooks + backups:
        if not is_unedited(path) and b'"tutor":' in path.read_bytes():
            raise CourseError(
                f"{path} has been edited, and students would get it. Move it out of {directory}, "
                "or name a new directory with --out."
            )
    return [path for path in notebooks + backups if is_unedited(path)]


def _record_old_release(course: Course, path: Path) -> None:
    """Add a notebook with version 1 metadata to the history, so that its copies are recognized."""
    notebook = json.loads(path.read_bytes())
    built, slug = notebook["metadata"]["tutor"]["built"], notebook["metadata"]["tutor"]["level"]
    if notebook["metadata"]["tutor"]["version"] == 1 and not course.is_built_in:
        with suppress(CourseError):  # the level has been withdrawn
            old_level = Course(path.parent / "course").get_level(slug)
            answers = {exercise.name: exercise.answer for exercise in old_level.exercises}
            digests = compute_cell_digests(map(parse_cell, notebook["cells"]))
            add_to_history(course.get_level(slug), Manifest(digests, answers, [built]))


def _write_zip(course: Course, output_path: Path) -> None:
    output_path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        _write_directory(course, Path(temporary, output_path.stem))
        with (
            open_atomically(output_path) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            for path in sorted(Path(temporary).rglob("*")):
                archive.write(path, path.relative_to(temporary))


def _write_directory(course: Course, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for leftover in directory.glob(f"{_STAGING_PREFIX}*"):  # from a process that was killed
        shutil.rmtree(leftover)
    with tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=directory) as temporary:
        staging = Path(temporary)
        export_course(course, staging / "course")
        marker_text = "Written by `tutor release`, which replaces this directory each time.\n"
        (staging / RELEASE_MARKER).write_text(marker_text)
        write_project(staging / _PROJECT_DIRECTORY)
        for index, name in enumerate(["course", _PROJECT_DIRECTORY]):
            (directory / name).parent.mkdir(exist_ok=True)
            with suppress(FileNotFoundError):
                (directory / name).rename(staging / f"replaced-{index}")
            (staging / name).rename(directory / name)

    # The instructor may have added to these files, so each keeps its existing text.
    def read_existing(name: str, default: str) -> str:
        return read_text(directory / name) if (directory / name).exists() else default

    first = course.levels[0]
    readme = read_text(_TEMPLATE_DIRECTORY / "README.md").format(
        title=course.title, first=first.notebook, slug=first.slug, run=RUN_COMMAND
    )
    existing_readme = read_existing("README.md", readme)
    if "tutor start" not in existing_readme:  # without that command there are no notebooks
        existing_readme = f"{existing_readme.rstrip()}\n\n{readme}"
    post_build = read_existing("binder/postBuild", read_text(_TEMPLATE_DIRECTORY / "postBuild"))
    if _CREATE_NOTEBOOKS not in post_build:
        post_build = f"{post_build.rstrip()}\n{_CREATE_NOTEBOOKS}"
    for name, text in {
        "README.md": existing_readme,
        # Not in binder/, where Binder would install it with its own, older Python.
        "requirements.txt": _merge_requirements(course, read_existing("requirements.txt", "")),
        "binder/runtime.txt": read_existing("binder/runtime.txt", "python-3.14\n"),
        "binder/postBuild": post_build,
    }.items():
        write_atomically(directory / name, text.encode())


def _merge_requirements(course: Course, existing: str) -> str:
    """Return graph-tutor and the course's requirements, then the instructor's own lines."""
    available = metadata("graph-tutor").get_all("Provides-Extra") or ()
    extras = ",".join(extra for extra in _LEARNER_EXTRAS if extra in available)
    lines = [f"./{_PROJECT_DIRECTORY}[{extras}]"]
    if (path := course.directory / "requirements.txt").exists():
        lines += read_text(path).splitlines()
    block = f"(?s:{re.escape(_BLOCK_START)}.*?{re.escape(_BLOCK_END)})"
    added = re.sub(rf"{block}|^\./{_PROJECT_DIRECTORY}.*\n?", "", existing, flags=re.M)
    return _BLOCK_START + "".join(f"{line}\n" for line in lines) + _BLOCK_END + added
