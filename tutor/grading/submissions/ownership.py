"""Assigning each file of a download to a student."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from tutor._core.errors import TutorError
from tutor.grading.lms.filenames import AmbiguousOwnerError, FileOwner, NamingHints, identify_owners
from tutor.grading.submissions.archives import DownloadEntry, is_zip

MAX_DOWNLOAD_DEPTH = 3

# Browsers append the number or the second extension when they save a notebook.
_NOTEBOOK_SUFFIX = re.compile(r"\.ipynb( ?\(\d+\))?(\.json|\.txt)?$", re.IGNORECASE)
_EXTENSION = re.compile(r"(\.ipynb|\.tar)?\.\w{1,5}$", re.IGNORECASE)
# Every other top-level file is taken to be a student's work, and gets a row.
_INSTRUCTOR_FILE = re.compile(
    r"(readme|license|requirements|notes|index)(\.\w+)?|.*\.(csv|tsv|xlsx?|md|toml|lock|log)",
    re.IGNORECASE,
)
_IMPORTED_MODULE = re.compile(r"\b(?:import|from|%run) +(\w+)")
_QUOTED_PATH = re.compile(r"""["'](?:\./)?([\w. -]+)(?:/|\\"|')""")


@dataclass(frozen=True)
class OwnedFile:
    owner: FileOwner
    entry: DownloadEntry
    depth: int  # the index of the part of `entry.parts` that names the owner
    review_reason: str = ""

    @property
    def download_directory(self) -> tuple[str, ...]:
        return self.entry.parts[: self.depth]

    @property
    def path(self) -> PurePosixPath:
        """The path without the LMS's prefix. It is distinct for each download and attempt."""
        names = (self.owner.time_text, self.owner.file_name, *self.entry.parts[self.depth + 1 :])
        return PurePosixPath(*self.download_directory, *(name for name in names if name != ".."))


def is_notebook(entry: DownloadEntry) -> bool:
    return bool(_NOTEBOOK_SUFFIX.search(entry.parts[-1]))


def assign_owners(entries: list[DownloadEntry], hints: NamingHints) -> list[OwnedFile]:
    """Assign a directory's entries by their LMS names, or else by subdirectory or file name."""
    return _assign_at_depth(entries, 0, hints)


def assign_zip_owners(entries: list[DownloadEntry], hints: NamingHints) -> list[OwnedFile]:
    """Zipping a directory puts every entry inside it. It is a class's, or one student's."""
    children = _group_children(entries, 1)
    if len(_group_children(entries, 0)) > 1 or len(children) < 2:
        return assign_owners(entries, hints)
    if files := _find_lms_files(entries, 0, hints):
        return files
    notebook_count = sum(any(map(is_notebook, descendants)) for descendants in children.values())
    is_class = notebook_count != 1 or _find_lms_files(entries, 1, hints)
    return _assign_at_depth(entries, 1 if is_class else 0, hints)


def assign_single_owner(
    notebook: DownloadEntry, modules: list[DownloadEntry], hints: NamingHints
) -> list[OwnedFile]:
    """Assign one file, with those of the `modules` in its directory that it imports."""
    files = _find_lms_files([notebook], 0, hints) or [_assign_by_name(notebook, 0)]
    return files + _share_files(files[0], modules, is_only_notebook=False)


def _assign_at_depth(
    entries: list[DownloadEntry], depth: int, hints: NamingHints
) -> list[OwnedFile]:
    files = _find_lms_files(entries, depth, hints)
    lms_paths = {file.entry.parts for file in files}
    children = _group_children(entries, depth)
    is_lms_download = 2 * len({parts[depth] for parts in lms_paths}) > len(children)
    top_level_notebooks, other_entries = [], []
    for name, descendants in children.items():
        remaining = [entry for entry in descendants if entry.parts not in lms_paths]
        if len(remaining) < len(descendants):  # notebooks that the instructor added to a download
            files += [_assign_by_name(e, len(e.parts) - 1) for e in remaining if is_notebook(e)]
        elif any(entry.is_rejected or is_notebook(entry) for entry in descendants):
            files += [_assign_by_name(entry, depth) for entry in descendants]
            if _NOTEBOOK_SUFFIX.search(name):
                top_level_notebooks.append(files[-1])
        else:
            other_entries += descendants

    is_only_notebook = len(files) == 1
    helpers = [
        helper
        for notebook in top_level_notebooks
        for helper in _share_files(notebook, other_entries, is_only_notebook)
    ]
    helper_paths = {helper.entry.parts for helper in helpers}
    if not is_lms_download:
        files += [
            _assign_by_name(entry, depth)
            for entry in other_entries
            if entry.parts not in helper_paths
            and (len(entry.parts) > depth + 1 or not _INSTRUCTOR_FILE.fullmatch(entry.parts[depth]))
        ]
    return files + helpers


def _assign_by_name(entry: DownloadEntry, depth: int) -> OwnedFile:
    name = entry.parts[depth]
    if len(entry.parts) > depth + 1 and not is_zip(name):
        student = name
    else:
        student = _NOTEBOOK_SUFFIX.sub("", _EXTENSION.sub("", name)) or name
    return OwnedFile(FileOwner("file", student, file_name=name), entry, depth)


def _share_files(
    notebook: OwnedFile, candidates: list[DownloadEntry], is_only_notebook: bool
) -> list[OwnedFile]:
    """Give a notebook the files beside it that it refers to, though their names give no owner.

    Among several students' files, only modules are shared, and the result needs review.
    """
    depth = notebook.depth
    modules = {entry.parts[depth] for entry in candidates if entry.parts[depth].endswith(".py")}
    if not (modules or (candidates and is_only_notebook)):
        return []
    try:
        text = notebook.entry.read().decode(errors="replace").replace("\\n", " ")
    except TutorError:
        return []
    imported = set(_IMPORTED_MODULE.findall(text))
    names = {name for name in modules if name.removesuffix(".py") in imported}
    reason = ""
    if is_only_notebook:
        # One module may import another.
        names = (modules if names else names) | imported | set(_QUOTED_PATH.findall(text))
    elif names:
        reason = (
            f"The notebook imports {', '.join(sorted(names))}, which is beside it and may not be "
            "this student's. Put each student's files in a directory of their own."
        )
    return [
        OwnedFile(replace(notebook.owner, file_name=entry.parts[depth]), entry, depth, reason)
        for entry in candidates
        if entry.parts[depth] in names
    ]


def _group_children(entries: list[DownloadEntry], depth: int) -> dict[str, list[DownloadEntry]]:
    children = defaultdict(list)
    for entry in entries:
        if len(entry.parts) > depth and entry.parts[depth]:
            children[entry.parts[depth]].append(entry)
    return children


def _find_lms_files(
    entries: list[DownloadEntry], depth: int, hints: NamingHints
) -> list[OwnedFile]:
    """Find the files that an LMS named, at `depth` or in downloads in subdirectories."""
    children = _group_children(entries, depth)
    owners = identify_owners({name: found[0].read for name, found in children.items()}, hints)
    files = []
    for name, descendants in children.items():
        if name in owners:
            files += [OwnedFile(owners[name], entry, depth) for entry in descendants]
        elif depth < MAX_DOWNLOAD_DEPTH:
            with suppress(AmbiguousOwnerError):  # then the subdirectory is one student's
                nested = _find_lms_files(descendants, depth + 1, hints)
                if hints.lms or _is_download(nested, is_only_child=len(children) == 1):
                    files += nested
    return files


def _is_download(files: list[OwnedFile], is_only_child: bool) -> bool:
    """One student's lab_3_1_loops.ipynb and quiz_4_2_agent.ipynb also match Canvas's pattern."""
    owners = {file.owner for file in files}
    if any(owner.lms != "canvas" for owner in owners):
        return True
    has_large_ids = not any(0 < owner.attachment_id < 100 for owner in owners)
    return len({owner.name for owner in owners}) > 1 and (is_only_child or has_large_ids)
