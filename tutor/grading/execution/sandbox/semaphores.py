"""Makes `multiprocessing` work without /dev/shm, which every process of the machine shares.

Its locks become unnamed semaphores in anonymous shared memory. Only a forked child inherits that
memory, so every start method becomes "fork".
"""

import _multiprocessing  # type: ignore[import-not-found]
import ctypes
import mmap
import multiprocessing.context
import multiprocessing.heap
from typing import Any

SEMAPHORE_BYTES = 128  # sizeof(sem_t) is 32 in glibc and 128 in musl

_libc = ctypes.CDLL(None, use_errno=True)
_NativeSemLock: Any = _multiprocessing.SemLock
_allocations: list[object] = []  # never freed: a child may use a semaphore after its parent


class UnnamedSemLock:
    """Replaces `_multiprocessing.SemLock`, and returns instances of that class."""

    SEM_VALUE_MAX = _NativeSemLock.SEM_VALUE_MAX

    def __new__(cls, kind: int, value: int, max_value: int, name: str, unlink: bool) -> Any:
        memory = mmap.mmap(-1, SEMAPHORE_BYTES)
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        if _libc.sem_init(ctypes.c_void_p(address), 1, value):
            raise OSError(ctypes.get_errno(), f"Could not create a semaphore of value {value}")
        lock = _NativeSemLock._rebuild(address, kind, max_value, None)
        _allocations.append((memory, lock))
        return lock


def install_semaphores() -> None:
    vars(_multiprocessing)["SemLock"] = UnnamedSemLock
    module = vars(multiprocessing.context)
    contexts = module["_concrete_contexts"]
    contexts.update(dict.fromkeys(contexts, contexts["fork"]))
    module["_default_context"]._default_context = contexts["fork"]
    # Value and Array then use the temporary directory.
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
