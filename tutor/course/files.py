"""Loading a course's settings and Python files, with errors that name the file."""

import hashlib
import re
import sys
import threading
import tomllib
import traceback
from collections.abc import Mapping
from functools import lru_cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from tutor.course.errors import CourseError
from tutor.engine.diagnostics.suggestions import suggest_name

# A module is in sys.modules before it has run, so another thread could import it half-built.
LOAD_LOCK = threading.RLock()
_level_directories: set[Path] = set()

SettingTypes = Mapping[str, tuple[type, ...]]
_TYPE_DESCRIPTIONS = {str: "text in quotes", list: "a list", float: "a number"}


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise CourseError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise CourseError(f"{path} cannot be read: {error.strerror}.") from None


def read_settings(path: Path, required: SettingTypes, optional: SettingTypes) -> dict[str, Any]:
    """Read a TOML file. `required` and `optional` map each key to the types that it accepts."""
    try:
        settings = tomllib.loads(read_text(path))
    except ValueError as error:
        raise CourseError(f"{path} cannot be read: {error}") from None
    types = {**required, **optional}
    for key, value in settings.items():
        if key not in types:
            advice = suggest_name(key, types) or f"It may have: {', '.join(types)}."
            raise CourseError(f"{path} has an unknown setting, {key!r}. {advice}")
        if type(value) not in types[key]:
            expected = _TYPE_DESCRIPTIONS[types[key][0]]
            raise CourseError(f"{path}: {key} must be {expected}, not {value!r}.")
    for key in required.keys() - settings.keys():
        raise CourseError(f'{path} needs a line like {key} = "...".')
    return settings


def validate_identifier(name: str, path: Path) -> str:
    """Return `name` if it is safe in file names, cell ids and code. `path` defines it."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,49}", name):
        raise CourseError(
            f"{path}: {name!r} must be at most 50 unaccented letters, digits, - and _."
        )
    return name


def is_list_of(item_type: type, value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, item_type) for item in value)


def is_level_file(filename: str) -> bool:
    """Whether `filename` is in a level whose files `load_variable` has run."""
    return not _level_directories.isdisjoint(Path(filename).parents)


def compile_file(path: Path) -> CodeType:
    return _compile_source(path.read_bytes(), path)


@lru_cache(maxsize=64)
def _compile_source(source: bytes, path: Path) -> CodeType:
    """Cached, so that the grader's kernels inherit the code from their fork server."""
    return compile(source, path, "exec")


def load_variable(path: Path, name: str, version: str) -> Any:
    """Run the file at `path` and return its variable `name`.

    The file may import its siblings (`from .x import y`), which are cached for each `version`.
    It is compiled without a bytecode cache, which would keep a copy of the hidden cases.
    """
    package = f"_level_{hashlib.sha256(f'{path.parent}{version}'.encode()).hexdigest()[:12]}"
    spec = spec_from_file_location(f"{package}.{path.stem}", path)
    assert spec
    with LOAD_LOCK:
        _level_directories.add(path.parent)
        sys.modules.setdefault(package, ModuleType(package)).__path__ = [str(path.parent)]
        module = sys.modules[spec.name] = module_from_spec(spec)
        try:
            exec(compile_file(path), vars(module))
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            line_numbers = [frame.lineno for frame in frames if frame.filename == str(path)]
            location = f"{path}, line {line_numbers[-1]}" if line_numbers else path
            raise CourseError(f"{location}: {type(error).__name__}: {error}") from None
    if name not in vars(module):
        raise CourseError(f"{path} must define {name}.")
    return vars(module)[name]
