"""Starts and kills kernels: forked from a fork server on Linux, and spawned elsewhere."""

import json
import os
import re
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import psutil

from tutor.grading.execution import journal, platforms, processes, scratch
from tutor.grading.execution.errors import GradingCancelledError, KernelStartError
from tutor.grading.execution.jobs import Job, KernelSettings
lazy from tutor.grading.execution.sandbox.process_quota import ProcessQuota

START_TIMEOUT = 300  # seconds
# Set to 1 in a container that runs as root and whose private files only root can read.
SWITCH_USER_VARIABLE = "TUTOR_SWITCH_USER"

_READY_LINE = re.compile(rb"^ready (.*)\n", re.MULTILINE)


@dataclass
class KernelHandle:
    process: psutil.Process
    directory: Path  # its scratch directory
    journal: BinaryIO
    connection_info: dict[str, Any] = field(default_factory=dict)
    process_quota: ProcessQuota | None = None  # set if the sandbox reports each new process

    def list_processes(self) -> list[psutil.Process]:
        """Return the kernel's process and its descendants."""
        # Finding descendants scans every process of the machine, and most kernels have none.
        if self.process_quota is None or self.process_quota.is_used:
            with suppress(psutil.Error):
                return [self.process, *self.process.children(recursive=True)]
        return [self.process]

    def kill_descendants(self) -> None:
        with suppress(psutil.Error):
            self.process.suspend()  # so that it starts no more
        for process in self.list_processes()[1:]:
            with suppress(psutil.Error):
                process.kill()


class KernelLauncher:
    """Spawns a new Python process for each kernel, with no sandbox."""

    is_sandboxed = False

    def __init__(self, settings: KernelSettings, root: Path | None = None) -> None:
        self.settings = settings
        self.root = root or platforms.create_root_directory()
        self._is_cancelled = False
        self._kernels: dict[Path, KernelHandle] = {}
        _write_files(self.root / "course", settings.course_files)

    def preload(self, level: str, names: Sequence[str]) -> None:
        """Begin to import what the next kernels need, where they can inherit it."""

    @contextmanager
    def start_kernel(self, job: Job) -> Iterator[KernelHandle]:
        key = os.urandom(16).hex()
        directory = self.root / os.urandom(6).hex()
        try:
            self._create_scratch_directory(directory, job, key)
            # Opened before the student's code runs, which could replace it with a link.
            with (
                (directory / journal.FILE_NAME).open("w+b") as journal_file,
                self._start_process(directory, journal_file) as kernel,
            ):
                kernel.connection_info["key"] = key
                self._kernels[directory] = kernel
                try:
                    if not self._is_cancelled:
                        yield kernel
                finally:
                    del self._kernels[directory]
                    if not self.is_sandboxed:  # a sandboxed child stays in the process group
                        kernel.kill_descendants()
        finally:
            scratch.remove_tree(directory)
            if self._is_cancelled:
                raise GradingCancelledError("Grading was cancelled.")

    def _create_scratch_directory(self, directory: Path, job: Job, key: str) -> None:
        directory.mkdir(0o700)
        working_directory = directory / scratch.WORKING_DIRECTORY
        working_directory.mkdir()
        _write_files(working_directory, job.helper_files)
        if self.settings.course_files:  # beside the notebook, where lessons look for their data
            platforms.link_directory(working_directory / "course", self.root / "course")
        parameters = {
            "key": key,
            "level": job.level,
            "case_inputs": job.case_inputs,
            "memory_mb": self.settings.limits.memory_mb,
        }
        (directory / scratch.JOB_FILE).write_text(json.dumps(parameters))

    @contextmanager
    def _start_process(self, directory: Path, journal_file: BinaryIO) -> Iterator[KernelHandle]:
        with subprocess.Popen(
            [*processes.KERNEL_COMMAND, str(directory)],
            env=processes.build_environment(directory),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as child:
            assert child.stdout
            try:
                kernel = KernelHandle(psutil.Process(child.pid), directory, journal_file)
                kernel.connection_info = _read_connection_info(child.stdout.readline)
                yield kernel
            finally:
                platforms.kill_process_group(child.pid)
                child.kill()

    def cancel(self) -> None:
        """Kill every kernel. The threads that were using them raise GradingCancelledError."""
        self._is_cancelled = True
        for kernel in list(self._kernels.values()):
            kernel.kill_descendants()
            with suppress(psutil.Error):
                kernel.process.kill()

    def close(self) -> None:
        self.cancel()
        scratch.remove_tree(self.root)


class ForkingLauncher(KernelLauncher):
    """Asks a fork server for each kernel."""

    def __init__(self, settings: KernelSettings) -> None:
        self.server = processes.acquire_fork_server()
        super().__init__(settings, self.server.root)
        self.is_sandboxed = settings.sandboxed
        self._lock = threading.Lock()
        parameters = {
            "sandboxed": settings.sandboxed,
            "private_paths": settings.private_paths,
            "memory_mb": settings.limits.memory_mb,
            "may_switch_user": os.environ.get(SWITCH_USER_VARIABLE) == "1",
        }
        self._send_notification(parameters)

    def preload(self, level: str, names: Sequence[str]) -> None:
        self._send_notification({"level": level, "preload": names})

    @contextmanager
    def _start_process(self, directory: Path, journal_file: BinaryIO) -> Iterator[KernelHandle]:
        def receive_output() -> bytes:
            output, listeners, _, _ = socket.recv_fds(local_socket, 4096, 1)
            if listeners:
                kernel.process_quota = ProcessQuota(kernel.process, listeners[0])
            return output

        local_socket, remote_socket = socket.socketpair()
        local_socket.settimeout(START_TIMEOUT)
        with local_socket:
            with remote_socket:
                request = {"directory": str(directory)}
                pid = int(self._send_request(request, remote_socket.fileno()))
            try:
                kernel = KernelHandle(psutil.Process(pid), directory, journal_file)
                kernel.connection_info = _read_connection_info(receive_output)
                yield kernel
            finally:
                platforms.kill_process_group(pid)
                self._send_request({"reap": pid})

    def _send_notification(self, message: dict[str, Any]) -> None:
        """Send a message that has no reply."""
        with suppress(ConnectionError):  # the next request reports it
            self.server.socket.send(json.dumps(message).encode())

    def _send_request(self, request: dict[str, Any], *descriptors: int) -> bytes:
        with self._lock, suppress(ConnectionError):
            socket.send_fds(self.server.socket, [json.dumps(request).encode()], descriptors)
            if reply := self.server.socket.recv(32):
                return reply
        raise KernelStartError("The fork server has exited. Any reason is printed above.")

    def close(self) -> None:
        self.cancel()
        self.server.socket.close()
        self.server.process.wait()
        super().close()


def create_launcher(settings: KernelSettings) -> KernelLauncher:
    return (ForkingLauncher if platforms.HAS_FORK_SERVER else KernelLauncher)(settings)


def _write_files(directory: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def _read_connection_info(receive_output: Callable[[], bytes]) -> dict[str, Any]:
    output = b""
    while not (ready := _READY_LINE.search(output)):
        if not (chunk := receive_output()):
            reason = output.decode(errors="replace")[-600:]
            raise KernelStartError(f"A kernel did not start: {reason}")
        output += chunk
    connection_info: dict[str, Any] = json.loads(ready[1])
    return connection_info
