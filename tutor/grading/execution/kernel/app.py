"""A Jupyter kernel that serves one job. Run as a module, it is a spawned kernel.

It starts in a scratch directory, and writes the line "ready" with its connection info once it
accepts requests. Any other text before that line says why it could not start.
"""

import json
import os
import random
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from tutor.agents.selection import use_default_models
from tutor.course.checking.answer_cells import get_cell_history
from tutor.course.checking.delegation import register_check_handler
from tutor.course.level import BUILT_IN_DIRECTORY
from tutor.grading.execution import journal, platforms, scratch
from tutor.grading.execution.kernel import patches
from tutor.grading.execution.kernel.check_hook import CheckHook
from tutor.grading.execution.kernel.diagnostics import install_error_monitor
from tutor.grading.execution.kernel.installers import disable_installers
from tutor.grading.execution.kernel.outputs import discard_standard_streams
from tutor.grading.execution.kernel.server import KernelServer
from tutor.grading.execution.kernel.step_runner import StepRunner


def prepare_kernel(directory: Path) -> None:
    """Do the part of the start that needs no thread, so that the fork server can do it once."""
    install_error_monitor()
    disable_installers()
    get_cell_history(patches.create_shell(directory))  # it records which answer cells fail


def select_course(root: Path) -> None:
    """Name the graded course, so that a course.toml among the student's files is never used."""
    course_directory = root / "course" if (root / "course").exists() else BUILT_IN_DIRECTORY
    os.environ["TUTOR_COURSE"] = str(course_directory)


def serve_job(directory: Path, before_ready: Callable[[], None] = lambda: None) -> None:
    job = json.loads((directory / scratch.JOB_FILE).read_bytes())
    (directory / scratch.JOB_FILE).unlink()
    _enter_scratch_directory(directory)

    socket_prefix = directory / "s" if platforms.HAS_UNIX_SOCKETS else None
    server = KernelServer(job["key"].encode(), socket_prefix)
    shell = patches.GradingShell.instance()
    journal_file = (directory / journal.FILE_NAME).open("ab", buffering=0)
    check_hook = CheckHook(journal_file, job["level"], job["case_inputs"])
    register_check_handler(shell, check_hook.handle_check)
    runner = StepRunner(shell, check_hook, directory, job["memory_mb"])
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # only a cell may be interrupted
    _seed_generators()
    before_ready()

    os.write(1, f"\nready {json.dumps(server.connection_info)}\n".encode())
    discard_standard_streams()
    with use_default_models():
        server.serve(runner.handle_request)


def _enter_scratch_directory(directory: Path) -> None:
    for name in ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "IPYTHONDIR"):
        os.environ[name] = tempfile.tempdir = str(directory)
    os.chdir(directory / scratch.WORKING_DIRECTORY)
    sys.path.append("")  # last, so that a student's module cannot shadow an installed one


def _seed_generators() -> None:
    """Make grading again give the same grade."""
    random.seed(0)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(0)


if __name__ == "__main__":
    platforms.exit_with_parent()
    prepare_kernel(Path(sys.argv[1]))
    select_course(Path(sys.argv[1]).parent)
    serve_job(Path(sys.argv[1]))
