"""Downloads and restores a learner's work, for hosts such as Binder that keep no files."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from markupsafe import Markup

from tutor._core.files import open_atomically, write_atomically
from tutor.course.authoring.notebooks import is_unedited
from tutor.course.catalog import find_nearby_course
from tutor.course.checking.delegation import get_check_handler
from tutor.course.checking.feedback import show_card
from tutor.course.checking.progress import PROGRESS_FILE
from tutor.course.distribution.workspace import BACKUP_DIRECTORY, back_up_file, update_workspace
from tutor.course.errors import CourseError

ARCHIVE_NAME = "my-work.zip"
MAX_RESTORED_BYTES = 500_000_000
_EXCLUDED_DIRECTORIES = ("course", "binder", BACKUP_DIRECTORY)


def download_work() -> None:
    """Show a link to one zip file with your saved notebooks, Python files and progress."""
    if get_check_handler():
        return
    workspace = Path.cwd()
    names = sorted(_list_work_files(workspace))
    with (
        open_atomically(workspace / ARCHIVE_NAME) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for name in names:
            archive.write(workspace / name, name)
    notebook_count = sum(name.endswith(".ipynb") for name in names)
    lines = [
        f"`{ARCHIVE_NAME}` holds your progress and your notebooks ({notebook_count}), as last "
        "saved. If you have unsaved changes, choose File > Save All and run this cell again.",
        "To continue later, drag the file into the file browser and run `tutor.restore_work()`.",
    ]
    link = Markup('<a href="{0}" download="{0}"><b>Download {0}</b></a>').format(ARCHIVE_NAME)
    show_card("Your work is ready to download", lines, footer=link)


def restore_work(archive: str | os.PathLike[str] | None = None) -> None:
    """Restore the zip file from `download_work`; by default, the newest one in this directory."""
    if get_check_handler():
        return
    workspace = Path.cwd()
    path = Path(archive) if archive else _find_newest_archive(workspace)
    lines, restored_count = [], 0
    for name, content in _read_archive(path).items():
        destination = workspace / name
        existing = destination.read_bytes() if destination.exists() else None
        if name == PROGRESS_FILE:
            content += b"\n" + (existing or b"")  # the log of this session comes last
        elif existing == content:
            continue
        elif existing is not None and not is_unedited(destination):
            lines.append(f"The {name} that was here is {back_up_file(workspace, destination)}.")
        destination.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(destination, content)
        restored_count += name != PROGRESS_FILE
    for update in update_workspace(workspace, find_nearby_course()):
        lines += update.describe() if update.action == "updated" else []
    lines.append("For each notebook that is open, choose File > Reload Notebook from Disk.")
    summary = f"Your progress is restored. Files that differed and were restored: {restored_count}."
    show_card(f"Restored from {path.name}", [summary, *lines])


def _is_work_file(name: str) -> bool:
    """Whether `name`, a relative POSIX path, is a file of the learner's inside the workspace."""
    parts = PurePosixPath(name).parts
    return name == PROGRESS_FILE or (
        name.endswith((".ipynb", ".py"))
        and parts[0] not in (*_EXCLUDED_DIRECTORIES, "/")
        and not any(part.startswith(".") or "\\" in part or ":" in part for part in parts)
    )


def _list_work_files(workspace: Path) -> Iterator[str]:
    for directory, subdirectories, names in workspace.walk():
        subdirectories[:] = [
            name
            for name in subdirectories
            if name == ".tutor"
            or not (name.startswith(".") or (directory / name / "pyvenv.cfg").exists())
        ]
        paths = ((directory / name).relative_to(workspace).as_posix() for name in names)
        yield from filter(_is_work_file, paths)


def _find_newest_archive(workspace: Path) -> Path:
    # A browser names a second download "my-work (1).zip".
    if archives := list(workspace.glob(ARCHIVE_NAME.replace(".", "*."))):
        return max(archives, key=lambda path: path.stat().st_mtime)
    raise CourseError(
        f"There is no {ARCHIVE_NAME} in {workspace}. Drag the file that you downloaded into the "
        "file browser, beside this notebook, and run this cell again."
    )


def _read_archive(path: Path) -> dict[str, bytes]:
    """Read all of it first, so that a damaged archive changes nothing."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if _is_work_file(member.filename)]
            if sum(member.file_size for member in members) > MAX_RESTORED_BYTES:
                raise CourseError(f"{path} holds more than {MAX_RESTORED_BYTES:,} bytes of work.")
            if not members:
                raise CourseError(f"{path} holds no notebooks. Use the file from download_work().")
            return {member.filename: archive.read(member) for member in members}
    except (zipfile.BadZipFile, zlib.error, OSError) as error:
        raise CourseError(
            f"{path} cannot be read ({error}). If it is still uploading, wait and try again."
        ) from None
