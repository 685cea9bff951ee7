"""Measures and removes scratch directories, whose content a student's code controls."""

import itertools
import os
import stat
from contextlib import suppress
from pathlib import Path

from tutor.grading.execution import limits

# Names inside a kernel's scratch directory.
WORKING_DIRECTORY = "work"
JOB_FILE = "job.json"
SKIP_FLAG = "skip-cells"  # the grader creates it when the notebook's time is used up


def exceeds_disk_limit(directory: Path, unlinked_bytes: int = 0) -> bool:
    byte_count, file_count, pending = unlinked_bytes, 0, [str(directory)]
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    file_count += 1
                    with suppress(FileNotFoundError):
                        byte_count += entry.stat(follow_symlinks=False).st_size
                    if file_count > limits.MAX_FILES or byte_count > limits.MAX_DISK_BYTES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except FileNotFoundError, NotADirectoryError:
            pass  # removed during the scan
        except OSError:
            return True  # an unreadable directory could hold any amount
    return byte_count > limits.MAX_DISK_BYTES


def remove_tree(root: Path) -> None:
    """Remove `root` at any depth and mode, unlike shutil.rmtree, by moving subdirectories up."""
    unused_paths = (root / f"removing-{os.urandom(8).hex()}" for _ in itertools.count())
    pending, emptied = [root], []
    with suppress(OSError):  # a leftover temporary file must not cost anyone a grade
        while pending:
            directory = pending.pop()
            for path in list(directory.iterdir()):
                if stat.S_ISDIR(path.lstat().st_mode):
                    path.chmod(0o700)
                    pending.append(path if directory == root else path.rename(next(unused_paths)))
                else:
                    path.unlink()
            emptied.append(directory)
        for directory in reversed(emptied):
            directory.rmdir()
