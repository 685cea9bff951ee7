"""A copy of graph-tutor to distribute with a course.

No package index has it, and with a copy, students and Gradescope run the instructor's version.
"""

import json
import re
import shutil
from collections import defaultdict
from importlib.metadata import distribution
from pathlib import Path

from tutor.course.level import BUILT_IN_DIRECTORY, HISTORY_FILE, PRIVATE_FILES

# The built-in levels keep only their public code, which an instructor's level may import.
_LEVEL_CONTENT = {*PRIVATE_FILES, HISTORY_FILE, "level.toml"}
_EXCLUDED_DIRECTORIES = ("__pycache__", "node_modules", "template")


def copy_package(destination: Path) -> None:
    """Copy the `tutor` package, with its licence and without lessons, solutions or hidden cases."""

    def list_excluded(parent: str, names: list[str]) -> set[str]:
        excluded = {name for name in names if name in _EXCLUDED_DIRECTORIES or name[0] == "."}
        return excluded | _LEVEL_CONTENT if Path(parent).parent == BUILT_IN_DIRECTORY else excluded

    source = BUILT_IN_DIRECTORY.parent
    shutil.copytree(source, destination, ignore=list_excluded, copy_function=shutil.copyfile)
    if licence := distribution("graph-tutor").read_text("licenses/LICENSE"):
        (destination / "LICENSE").write_text(licence, encoding="utf-8")


def write_project(directory: Path) -> None:
    """Write a project that pip and uv can install."""
    copy_package(directory / "tutor")
    installed = distribution("graph-tutor")
    requirements: defaultdict[str | None, list[str]] = defaultdict(list)  # by extra
    for requirement in installed.requires or ():
        extra = re.search(r"""; *extra == ['"]([\w-]+)['"]$""", requirement)
        requirements[extra[1] if extra else None].append(requirement[: extra and extra.start()])
    extras = "".join(
        f"optional-dependencies.{extra} = {json.dumps(items)}\n"
        for extra, items in requirements.items()
        if extra
    )
    (directory / "pyproject.toml").write_text(f"""\
[project]
name = "graph-tutor"
version = "{installed.version}"
requires-python = "{installed.metadata["Requires-Python"]}"
dependencies = {json.dumps(requirements[None])}
{extras}scripts.tutor = "tutor.__main__:main"

[build-system]
requires = ["hatchling>=1.33"]
build-backend = "hatchling.build"

[tool.hatch.build.targets.wheel]
packages = ["tutor"]

[tool.uv]
# Rebuild when a corrected release changes any file.
cache-keys = [{{ file = "pyproject.toml" }}, {{ file = "tutor/**/*" }}]
""")
