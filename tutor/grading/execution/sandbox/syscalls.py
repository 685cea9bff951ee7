"""Which system calls a kernel may make. seccomp closes what Landlock leaves open.

This is an allowlist, so a call that a later Linux adds is refused too.
"""

import errno
import os
import socket
import termios
from contextlib import suppress
from functools import cache

import seccompy
from seccompy import Action, ArgCmp, CmpOp, Filter, FilterFlag, notify

ALLOWED_CALLS = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek sendfile close
    close_range dup dup2 dup3 pipe pipe2 flock ftruncate fadvise64
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir umask mkdir mkdirat rmdir rename renameat renameat2
    link linkat symlink symlinkat unlink unlinkat mknod mknodat
    brk mmap munmap mremap mprotect madvise msync mincore membarrier
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    epoll_pwait2 eventfd eventfd2 timerfd_create timerfd_settime timerfd_gettime
    sendto sendmsg recvfrom recvmsg shutdown getsockname getpeername getsockopt setsockopt
    accept accept4
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity getcpu
    sched_getparam sched_getscheduler sched_get_priority_min sched_get_priority_max
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait sigaltstack
    restart_syscall pause alarm getitimer setitimer nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit sysinfo uname getrandom
    getpid getppid gettid getpgid getpgrp getsid getuid geteuid getgid getegid getresuid getresgid
    getgroups getpriority clone fork vfork execve wait4 waitid exit exit_group kill tgkill
    pidfd_open
"""
# seccomp cannot see a path, and honest code calls these on its own files (shutil.copy does), so
# they succeed and do nothing. So do the calls that would take a child out of the kernel's group,
# those with which a new ZeroMQ thread sets its priority, and those that wait for the disk: no
# file of a kernel outlives it.
IGNORED_CALLS = """
    chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes futimesat utimensat
    setsid setpgid sched_setscheduler sched_setparam sched_setaffinity fsync fdatasync
"""
REFUSED_CALLS = "socket connect bind listen truncate setrlimit"
UNSUPPORTED_CALLS = "listxattr llistxattr flistxattr getxattr lgetxattr fgetxattr fallocate"
# Duplicates, flags and locks; not F_SETOWN, which signals other processes, nor leases.
ALLOWED_FCNTLS = (0, 1, 2, 3, 4, 5, 6, 7, 36, 37, 38, 1030)
ALLOWED_IOCTLS = (termios.FIONBIO, termios.FIONREAD, termios.FIOCLEX, termios.FIONCLEX)

CLONE_THREAD = 0x10000
CLONE_PARENT_OR_NAMESPACE = 0x7E028000


def _resolve_numbers(names: str) -> list[int]:
    """Return the numbers of the calls that exist: Arm has only the newer form of many."""
    numbers = []
    for name in names.split():
        with suppress(ValueError):
            numbers.append(seccompy.syscall_nr(name))
    return numbers


def _match_bits(index: int, mask: int, value: int) -> list[ArgCmp]:
    return [ArgCmp(index, CmpOp.MASKED_EQ, value, mask=mask)]


def _is_supported() -> bool:
    with suppress(OSError):  # a container may block the call
        return os.uname().machine in ("x86_64", "aarch64") and seccompy.supported()
    return False


@cache
def build_shared_filter() -> Filter | None:
    """Return the rules that every kernel shares, or None where seccomp is unavailable."""
    if not _is_supported():
        return None
    # ENOSYS makes the C library fall back to an older one that is on the list.
    rules = Filter(default=Action.ERRNO | errno.ENOSYS, flags=FilterFlag.TSYNC)
    for call in _resolve_numbers(ALLOWED_CALLS):
        rules.allow(call)
    for call in _resolve_numbers(IGNORED_CALLS):
        rules.errno(call, 0)
    for call in _resolve_numbers(REFUSED_CALLS):
        rules.errno(call, errno.EACCES)
    for call in _resolve_numbers(UNSUPPORTED_CALLS):
        rules.errno(call, errno.ENOTSUP)
    for name, flags_index in (("open", 1), ("openat", 2)):
        for call in _resolve_numbers(name):
            # Before Linux 6.2, Landlock lets a file that is not opened for writing be truncated.
            for mode in (os.O_RDONLY, os.O_ACCMODE):
                is_truncating = _match_bits(
                    flags_index, os.O_ACCMODE | os.O_TRUNC, mode | os.O_TRUNC
                )
                rules.errno(call, errno.EACCES, args=is_truncating)
            rules.allow(call)
    for command in ALLOWED_FCNTLS:
        rules.allow("fcntl", args={1: command})
    for request in ALLOWED_IOCTLS:
        rules.allow("ioctl", args={1: request})
    rules.errno("ioctl", errno.ENOTTY)
    rules.allow("prlimit64", args={0: 0, 2: 0})  # reading its own limits
    # One end of a datagram pair could still send to any address.
    rules.allow("socketpair", args=_match_bits(1, 0xF, socket.SOCK_STREAM))
    rules.errno("socketpair", errno.EACCES)
    _ = rules.program  # compiled here, once, and not in each kernel
    return rules


@cache
def build_kernel_filter(signal_target: int | None, has_listener: bool) -> Filter:
    """`signal_target` is the only process that may be signalled, or None if Landlock decides."""
    flags = FilterFlag.TSYNC
    if has_listener:
        flags |= FilterFlag.NEW_LISTENER | FilterFlag.TSYNC_ESRCH
    rules = Filter(flags=flags)
    excluded_flags = CLONE_PARENT_OR_NAMESPACE
    rules.allow("clone", args=_match_bits(0, excluded_flags | CLONE_THREAD, CLONE_THREAD))
    if has_listener:
        rules.notify("clone", args=_match_bits(0, excluded_flags, 0))
        for call in _resolve_numbers("fork vfork"):
            rules.notify(call)
    for call in _resolve_numbers("clone fork vfork"):
        rules.errno(call, errno.EPERM)
    if signal_target is not None:
        for name in ("kill", "tgkill"):
            rules.allow(name, args={0: signal_target})
            rules.errno(name, errno.EPERM)
    _ = rules.program
    return rules


def restrict_syscalls(are_signals_scoped: bool) -> notify.Listener | None:
    """Bind every thread. Return the listener on which each new process waits for permission."""
    shared_filter = build_shared_filter()
    if shared_filter is None:
        return None
    signal_target = None if are_signals_scoped else os.getpid()
    try:
        listener = build_kernel_filter(signal_target, has_listener=True).load()
    except OSError:
        # A process can have one listener, and some containers have taken it: start no processes.
        listener = build_kernel_filter(signal_target, has_listener=False).load()
    shared_filter.load()
    return listener
