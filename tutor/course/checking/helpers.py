"""Makes the Python files that a level lists in `files` importable from its notebook."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from tutor.course.level import Level


class _HelperFinder:
    """Finds only listed modules. sys.path would also expose files that a release leaves out."""

    def __init__(self) -> None:
        self.directories: dict[str, Path] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        directory = self.directories.get(name)
        return PathFinder.find_spec(name, [str(directory)]) if directory else None


_finder = _HelperFinder()


def register_helper_modules(level: Level) -> None:
    """The level's helpers take precedence over files of the same name in the workspace."""
    for name in level.files:
        path = level.directory / name
        if path.parent == level.directory and (path.suffix == ".py" or any(path.glob("*.py"))):
            _finder.directories[path.stem] = level.directory
    if _finder.directories and _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
