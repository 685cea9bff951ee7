"""The commands and environment of kernel processes, and the start of the fork server.

This module imports little, so that the command line can start the server before anything else.
"""

import os
import site
import socket
import subprocess
import sys
from pathlib import Path

from tutor.grading.execution import platforms

PACKAGE_DIRECTORY = Path(__file__).parents[2]
PYTHON_COMMAND = [sys.executable, "-P"]
FORK_SERVER_COMMAND = [*PYTHON_COMMAND, "-m", "tutor.grading.execution.kernel.fork_server"]
KERNEL_COMMAND = [*PYTHON_COMMAND, "-m", "tutor.grading.execution.kernel.app"]
# What Python needs to start and find its packages. No other variable reaches a kernel.
INHERITED_VARIABLES = ("PATH", "PYTHONHOME", "LD_LIBRARY_PATH", "SYSTEMROOT", "COMSPEC")


class ForkServerProcess:
    """A running fork server. It exits, and removes `root`, when `socket` is closed."""

    def __init__(self) -> None:
        self.root = platforms.create_root_directory()
        self.socket, remote_socket = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with remote_socket:
            self.process = subprocess.Popen(
                [*FORK_SERVER_COMMAND, str(remote_socket.fileno()), str(self.root)],
                env=build_environment(self.root),
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[remote_socket.fileno()],
                start_new_session=True,  # Ctrl-C is for the grader, which then cleans up
            )


_prestarted_servers: list[ForkServerProcess] = []


def prestart_fork_server() -> None:
    """Start the server that the next launcher will use, so that its imports overlap with ours."""
    if platforms.HAS_FORK_SERVER:
        _prestarted_servers.append(ForkServerProcess())


def acquire_fork_server() -> ForkServerProcess:
    return _prestarted_servers.pop() if _prestarted_servers else ForkServerProcess()


def build_environment(home: Path) -> dict[str, str]:
    python_path = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    package_parent = PACKAGE_DIRECTORY.parent
    if not package_parent.name.endswith("-packages"):  # a checkout, or a Gradescope zip's copy
        python_path.append(str(package_parent))
    return {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ} | {
        "PYTHONPATH": os.pathsep.join(str(Path(entry).resolve()) for entry in python_path),
        "HOME": str(home),
        "USERPROFILE": str(home),
        "USER": "student",
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",  # sets keep their order from one grading to the next
        "PYDANTIC_DISABLE_PLUGINS": "__all__",  # the search for them reads every package's metadata
        "TUTOR_HEADLESS": "1",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        # Each of these pools would otherwise grow with the machine's core count.
        "PYTHON_CPU_COUNT": "4",
        "MALLOC_ARENA_MAX": "1",
        "OMP_NUM_THREADS": "1",
    }
