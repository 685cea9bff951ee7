"""Sandboxes one kernel, in two stages: before it opens its own sockets, and after."""

import ctypes
import itertools
import os
import resource
import socket
import struct
from contextlib import suppress
from pathlib import Path

from tutor.grading.execution import limits
from tutor.grading.execution.sandbox import files, loopback, semaphores, syscalls

PR_SET_CHILD_SUBREAPER = 36
CAPABILITY_VERSION_3 = 0x20080522
UNPRIVILEGED_USER_IDS = range(40_000, 60_000)  # rootless containers map ids up to 65,535

_libc = ctypes.CDLL(None, use_errno=True)


def set_resource_limits(memory_mb: int) -> None:
    """Set the limits that apply to trusted submissions too."""
    for kind, limit in (
        (resource.RLIMIT_AS, memory_mb * limits.MB),
        (resource.RLIMIT_FSIZE, limits.MAX_FILE_BYTES),
        (resource.RLIMIT_NOFILE, limits.MAX_OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError):  # the grader's own limit is already lower
            resource.setrlimit(kind, (limit, limit))
    with suppress(OSError):  # when the machine runs out of memory, the kernel is killed first
        Path("/proc/self/oom_score_adj").write_text("1000")
    # Orphans stay descendants of the kernel, where the grader finds them.
    _libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


class SandboxPolicy:
    """Computed once in the fork server, and applied by each kernel."""

    def __init__(self, root: Path, private_paths: list[Path], may_switch_user: bool) -> None:
        readable_paths = files.find_software_paths() | set(root.glob("course"))
        self._grants = list(files.iterate_grants(readable_paths, private_paths))
        # Without Landlock, file permissions can protect what only root may read.
        self._switches_user = (
            may_switch_user and os.geteuid() == 0 and not files.get_landlock_version()
        )
        self._user_ids = itertools.cycle(UNPRIVILEGED_USER_IDS)
        self._user_id: int | None = None
        if self._switches_user:
            root.chmod(0o711)
        if syscalls.build_shared_filter():  # both are cached for the kernels
            syscalls.build_kernel_filter(None, has_listener=True)
        semaphores.install_semaphores()

    def allocate_user(self) -> None:
        """Give the next kernel its own user, which keeps it from the other kernels too."""
        if self._switches_user:
            self._user_id = next(self._user_ids)

    def restrict_files(self, scratch_directory: Path) -> None:
        if self._user_id is not None:
            _switch_user(self._user_id, scratch_directory)
        files.restrict_files(self._grants, scratch_directory)
        # Even under root, the kernel keeps no capability.
        header = ctypes.create_string_buffer(struct.pack("Ii", CAPABILITY_VERSION_3, 0))
        if _libc.capset(header, bytes(24)):
            raise OSError(ctypes.get_errno(), "Could not drop capabilities")

    def restrict_syscalls(self, grader_descriptor: int) -> None:
        # Another user cannot signal the grader, with or without Landlock.
        are_signals_scoped = files.can_scope_signals() or self._user_id is not None
        if listener := syscalls.restrict_syscalls(are_signals_scoped):
            with listener, socket.socket(fileno=os.dup(grader_descriptor)) as grader_socket:
                socket.send_fds(grader_socket, [b"\n"], [listener.fileno()])
        loopback.install_loopback()


def _switch_user(user_id: int, scratch_directory: Path) -> None:
    for path in [scratch_directory, *scratch_directory.rglob("*")]:
        os.lchown(path, user_id, user_id)
    os.setgroups([])
    os.setgid(user_id)
    os.setuid(user_id)
