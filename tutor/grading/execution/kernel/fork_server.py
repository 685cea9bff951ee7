"""The fork server: it imports everything once, then forks a kernel for each job.

It starts with an empty environment and receives only paths and module names, so a kernel inherits
no secret and nothing of another student's. However the grader exits, the kernels are killed.
"""

import gc
import json
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import psutil

from tutor.grading.execution import limits, scratch
from tutor.grading.execution.sandbox.policy import SandboxPolicy, set_resource_limits
lazy from tutor.grading.execution.kernel import app, preload

MAX_MESSAGE_BYTES = 65536


def _run_kernel(
    directory: Path, grader_descriptor: int, memory_mb: int, sandbox: SandboxPolicy | None
) -> NoReturn:
    try:
        os.setsid()
        os.dup2(grader_descriptor, 1)
        os.dup2(grader_descriptor, 2)
        # Up to the highest open descriptor: closerange may make a call for each number.
        os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)  # noqa: PTH208
        set_resource_limits(memory_mb)
        if sandbox is None:
            app.serve_job(directory)
        else:
            sandbox.restrict_files(directory)
            app.serve_job(directory, before_ready=lambda: sandbox.restrict_syscalls(1))
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _get_address_space_mb() -> int:
    return int(psutil.Process().memory_info().vms) // limits.MB


def _reap_kernel(pid: int) -> None:
    """A kernel is reaped only here, so until now no other process can have its id."""
    os.kill(pid, signal.SIGKILL)
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


def main() -> None:
    gc.disable()  # this process mostly imports, which creates little garbage
    grader_socket = socket.socket(fileno=int(sys.argv[1]))
    root = Path(sys.argv[2])
    kernel_pids: set[int] = set()
    try:
        app.prepare_kernel(root)
        preload.preload_common_code()
        if not (message := grader_socket.recv(MAX_MESSAGE_BYTES)):
            return
        settings = json.loads(message)
        app.select_course(root)
        sandbox = None
        if settings["sandboxed"]:
            private_paths = [Path(path) for path in settings["private_paths"]]
            sandbox = SandboxPolicy(root, private_paths, settings["may_switch_user"])
        initial_mb = _get_address_space_mb()
        while True:
            message, descriptors, _, _ = socket.recv_fds(grader_socket, MAX_MESSAGE_BYTES, 1)
            if not message:
                break
            request: dict[str, Any] = json.loads(message)
            if "reap" in request:
                _reap_kernel(request["reap"])
                kernel_pids.remove(request["reap"])
                grader_socket.send(b"reaped")
                continue
            if "preload" in request:
                preload.preload_job(request["level"], request["preload"])
                continue
            if sandbox:
                sandbox.allocate_user()
            gc.freeze()  # or each kernel's first collection would copy all of the server's memory
            if (pid := os.fork()) == 0:
                gc.enable()
                directory = Path(request["directory"])
                # What was preloaded for other notebooks must not use up this one's memory.
                memory_mb = settings["memory_mb"] + _get_address_space_mb() - initial_mb
                _run_kernel(directory, descriptors[0], memory_mb, sandbox)
            kernel_pids.add(pid)
            os.close(descriptors[0])
            grader_socket.send(str(pid).encode())
    finally:
        for pid in kernel_pids:
            _reap_kernel(pid)
        scratch.remove_tree(root)


if __name__ == "__main__":
    main()
    os._exit(0)  # nothing is left to clean up, and finalising every module is slow
