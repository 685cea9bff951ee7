"""Finds out which protections hold on this machine, by testing each from a real kernel.

Every target is created here: a file, two listeners, and the grader's own processes.
"""

import os
import socket
import sys
from dataclasses import dataclass

from tutor.grading.execution import limits
from tutor.grading.execution.errors import SandboxUnavailableError, UnsupportedMachineError
from tutor.grading.execution.jobs import Job, JobStep
from tutor.grading.execution.launcher import KernelLauncher
from tutor.grading.execution.notebook_runner import run_job


@dataclass(frozen=True)
class Probe:
    capability: str  # completes "submissions can ..."
    source: str  # raises AssertionError unless the protection holds
    is_essential: bool = False


PROBE_SETUP = """
import _socket, errno, mmap, os, socket
def is_refused(action, *args, codes=(errno.EACCES, errno.EPERM)):
    try:
        action(*args)
    except OSError as error:
        return error.errno in codes
def connect_socket(family, address):
    _socket.socket(family).connect(address)
def is_spawn_refused():
    # A shell exits at once, and still counts as a process until it is reaped.
    codes = (errno.EAGAIN, errno.EPERM)
    return is_refused(os.posix_spawn, "/bin/sh", ["sh", "-c", ""], {}, codes=codes)
open("own", "w").close()
"""
PROBES = (
    Probe("read your files", "assert is_refused(open, canary)", is_essential=True),
    Probe(
        "read your course, submissions or results",
        # A kernel with another user id relies on file permissions, and not on Landlock.
        "assert os.getuid() == grader_user_id or not any(\n"
        "    os.access(path, mode) for path in private_paths for mode in (os.R_OK, os.X_OK)\n"
        ")",
        is_essential=True,
    ),
    Probe("write to your files", "assert is_refused(open, canary, 'a')", is_essential=True),
    Probe("read the grader's environment", "assert is_refused(open, environ)", is_essential=True),
    Probe("empty your files", "assert is_refused(os.truncate, canary, 0)", is_essential=True),
    Probe(
        "change the permissions of your files",
        "is_refused(os.chmod, canary, 0o400); assert os.stat(canary).st_mode & 0o200",
    ),
    Probe("use the network", "assert is_refused(connect_socket, socket.AF_INET, listener)"),
    Probe(
        "reach other kernels and services",
        "assert is_refused(connect_socket, socket.AF_UNIX, service)",
    ),
    Probe("signal your processes", "assert is_refused(os.kill, os.getppid(), 0)"),
    Probe(
        "take any amount of memory",
        "assert is_refused(mmap.mmap, -1, memory_bytes, codes=[errno.ENOMEM])",
    ),
    Probe(
        "write files of any size",
        "with open('own', 'w') as own:\n"
        "    assert is_refused(own.truncate, file_bytes + 1, codes=[errno.EFBIG])",
    ),
    Probe(
        "start any number of processes",
        "is_limited = any(is_spawn_refused() for _ in range(process_count + 1))\n"
        "while not is_refused(os.wait, codes=[errno.ECHILD]): pass\n"
        "assert is_limited",
    ),
)


def probe_sandbox(launcher: KernelLauncher) -> list[str]:
    """Return a warning for each protection that does not hold. Raise if an essential one fails."""
    if not launcher.is_sandboxed:
        raise _create_sandbox_error(f"the sandbox needs Linux, and this is {sys.platform}")
    canary, service = launcher.root / "canary", launcher.root / "service"
    service.unlink(missing_ok=True)
    canary.touch(0o600)
    canary.write_text("Only the grader may read this.")
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_server(str(service), family=socket.AF_UNIX),
    ):
        targets = {
            "canary": str(canary),
            "grader_user_id": os.getuid(),
            "private_paths": launcher.settings.private_paths,
            "service": str(service),
            "listener": listener.getsockname(),
            "environ": f"/proc/{os.getpid()}/environ",
            "memory_bytes": launcher.settings.limits.memory_mb * limits.MB,
            "process_count": limits.MAX_PROCESSES,
            "file_bytes": limits.MAX_FILE_BYTES,
        }
        sources = [f"{PROBE_SETUP}globals().update({targets!r})", *(it.source for it in PROBES)]
        failures = run_job(launcher, Job(tuple(map(JobStep, sources)))).failed_cells
    for cell in failures:
        if cell.error_type != "AssertionError" and cell.status != "process limit":
            reason = f"{cell.error_type}: {cell.error_message}" if cell.error_type else cell.status
            raise UnsupportedMachineError(f"The sandbox could not be tested ({reason}).")
    failed_probes = [PROBES[cell.step_index - 1] for cell in failures]
    if essential := [probe.capability for probe in failed_probes if probe.is_essential]:
        raise _create_sandbox_error(f"they could {' and '.join(essential[:2])}")
    return [f"On this machine, submissions can {probe.capability}." for probe in failed_probes]


def _create_sandbox_error(reason: str) -> SandboxUnavailableError:
    return SandboxUnavailableError(
        f"Submissions are other people's code, and this machine cannot sandbox them: {reason}. "
        "Grade on Linux 5.13 or later with Landlock enabled. On Windows, run this command in "
        "WSL 2. On macOS or Windows, use the Docker recipe in graph-tutor's container/ directory, "
        "which grades with no network; docs/confinement.md has the steps for both. Or pass "
        "--trust-submissions to run them with your own rights."
    )
