"""Every difference between Linux, macOS and Windows in running kernels."""

import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

lazy import psutil
lazy from ipykernel.parentpoller import ParentPollerUnix

# macOS has fork, but its system libraries are not safe to use after one.
HAS_FORK_SERVER = sys.platform == "linux"
CAN_INTERRUPT = sys.platform != "win32"
HAS_UNIX_SOCKETS = sys.platform != "win32"


def get_default_worker_count() -> int:
    core_count = os.process_cpu_count() or 1
    # A forked kernel is cheap, and often waits for the grader or in a lesson's sleep.
    return min(3 * core_count, 16) if HAS_FORK_SERVER else core_count


def create_root_directory() -> Path:
    """Create a temporary directory with a short path: that of a Unix socket holds 100 bytes."""
    is_too_long = HAS_UNIX_SOCKETS and len(os.fsencode(tempfile.gettempdir())) > 60
    return Path(tempfile.mkdtemp(prefix="tutor-", dir="/tmp" if is_too_long else None)).resolve()


def link_directory(link: Path, target: Path) -> None:
    if sys.platform == "win32":  # symbolic links need a privilege there
        shutil.copytree(target, link)
    else:
        link.symlink_to(target)


def exit_with_parent() -> None:
    """Make a spawned kernel exit when the grader does."""
    if sys.platform != "win32":
        ParentPollerUnix(parent_pid=os.getppid()).start()


def kill_process_group(leader_pid: int) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader_pid, signal.SIGKILL)


def is_runnable(process: psutil.Process) -> bool | None:
    """Return whether a thread is running or waiting for a core, or None if that is unknown."""
    if sys.platform != "linux":
        return None
    for task in Path(f"/proc/{process.pid}/task").iterdir():
        with suppress(OSError):
            if (task / "stat").read_bytes().rpartition(b") ")[2].startswith(b"R"):
                return True
    return False


def iterate_unlinked_files(process: psutil.Process) -> Iterator[tuple[int, int]]:
    """Yield the inode and size of each file that was deleted while `process` has it open."""
    if sys.platform == "linux":
        with os.scandir(f"/proc/{process.pid}/fd") as descriptors:
            for descriptor in descriptors:
                with suppress(OSError):
                    if (status := descriptor.stat()).st_nlink == 0:
                        yield status.st_ino, status.st_size
