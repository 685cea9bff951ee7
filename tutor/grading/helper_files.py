"""Selects the student's other files that go into the notebook's working directory."""

import itertools
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path, PurePosixPath

from tutor._core.errors import TutorError
from tutor.grading.execution import limits
from tutor.grading.results import SubmittedFile

RESERVED_NAMES = ("course", "tutor", "__pycache__")  # a kernel uses the grader's copies
# Not a path that some platform would reject, or would resolve outside the working directory.
_INVALID_PATH = re.compile(r"[\x00-\x1f\\:\ud800-\udfff]|[^/]{100,}|.{500,}|^/|(^|/)\.\.(/|$)")


@dataclass
class HelperFiles:
    contents: dict[str, bytes] = field(default_factory=dict)  # by relative POSIX path
    problems: list[str] = field(default_factory=list)  # a sentence for each needed file left out


def load_helper_files(files: Mapping[PurePosixPath, SubmittedFile], code: str) -> HelperFiles:
    """Read `files` up to the limits, beginning with those that `code` seems to need."""
    helpers, byte_count = HelperFiles(), 0
    words = _find_words(code)
    directories = {parent for path in files for parent in path.parents}
    for path in sorted(files, key=lambda path: (not _is_needed(path, words), path)):
        if path.parts[0].casefold() in RESERVED_NAMES:
            continue
        try:
            if _INVALID_PATH.search(str(path)) or path in directories:
                raise TutorError("its path is not valid on every platform")
            if len(helpers.contents) >= limits.MAX_HELPER_FILES:
                raise TutorError(f"the limit is {limits.MAX_HELPER_FILES:,} files")
            content = files[path].read()
            if byte_count + len(content) > limits.MAX_HELPER_BYTES:
                raise TutorError(f"the limit is {limits.MAX_HELPER_BYTES // limits.MB} MB in all")
            if _is_shadowed(path, code):
                raise TutorError(f"an installed module is also named {path.stem}")
        except TutorError as error:
            if _is_needed(path, words):
                helpers.problems.append(f"{path} was left out: {str(error).rstrip('.')}.")
        else:
            helpers.contents[str(path)] = content
            byte_count += len(content)
    return helpers


def find_local_files(notebook_path: Path, code: str) -> Iterator[SubmittedFile]:
    """Yield the files beside `notebook_path` that `code` may use, and not a whole Downloads."""
    directory = notebook_path.parent
    words = _find_words(code)
    for module in directory.glob("*.py"):
        if module.stem in words and module.is_file():
            words |= _find_words(module.read_text(encoding="utf-8", errors="replace"))
    for entry in sorted(directory.glob("[!.]*")):
        is_candidate = entry.name not in RESERVED_NAMES and entry.suffix != ".ipynb"
        if is_candidate and (entry.suffix == ".py" or _is_mentioned(entry.name, words)):
            for path in itertools.islice([entry, *entry.rglob("*")], limits.MAX_HELPER_FILES):
                if path.is_file() and path.stat().st_size <= limits.MAX_HELPER_BYTES:
                    relative_path = PurePosixPath(path.relative_to(directory).as_posix())
                    yield SubmittedFile(str(relative_path), relative_path, path.read_bytes)


def _find_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _is_mentioned(name: str, words: set[str]) -> bool:
    return _find_words(name.removesuffix(".py")) <= words


def _is_needed(path: PurePosixPath, words: set[str]) -> bool:
    """A module may be imported by another one, so each counts."""
    is_module = len(path.parts) == 1 and path.suffix == ".py"
    return is_module or _is_mentioned(path.parts[0], words)


def _is_shadowed(path: PurePosixPath, code: str) -> bool:
    """Whether `code` would import `path` in Jupyter, and an installed package when graded."""
    if len(path.parts) > 1 or path.suffix != ".py" or path.stem == "tutor":
        return False
    package_directories = [entry for entry in sys.path if entry.endswith("-packages")]
    spec = PathFinder.find_spec(path.stem, package_directories)
    is_imported = re.search(rf"\b(from|import) +{re.escape(path.stem)}\b", code)
    return bool(spec and spec.loader and is_imported)
