"""Measures the resources that a running kernel uses.

Elapsed time is CPU time plus time asleep. Waiting for a core is not counted, so a busy machine
changes no grade.
"""

from contextlib import suppress

import psutil

from tutor.grading.execution import limits, platforms, scratch
from tutor.grading.execution.jobs import CellStatus
from tutor.grading.execution.launcher import KernelHandle

SAMPLE_INTERVAL = 0.1  # seconds


class ResourceMonitor:
    def __init__(self, kernel: KernelHandle, memory_mb: int) -> None:
        self.elapsed = 0.0
        self._kernel = kernel
        self._memory_bytes = memory_mb * limits.MB
        with suppress(psutil.Error):  # what a kernel inherits depends on the notebooks before it
            self._memory_bytes += kernel.process.memory_info().rss
        self._cpu_time = 0.0

    def is_kernel_alive(self) -> bool:
        try:
            return self._kernel.process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def reset_cpu_time(self) -> None:
        """Leave the CPU time so far, such as the kernel's start, out of `elapsed`."""
        with suppress(psutil.Error):
            self._cpu_time = _get_cpu_time(self._kernel.process)

    def take_sample(self) -> CellStatus | None:
        """Account for one SAMPLE_INTERVAL. Return the limit that is exceeded, if any."""
        if not self.is_kernel_alive():
            return "kernel died"
        processes = self._kernel.list_processes()
        cpu_time, memory_bytes, thread_count = 0.0, 0, 0
        runnable_flags: list[bool | None] = []
        unlinked_sizes: dict[int, int] = {}
        for process in processes:
            with suppress(psutil.Error, OSError):  # it exited during the sample
                cpu_time += _get_cpu_time(process)
                # Forked processes share most pages, which only the slower call apportions.
                memory = process.memory_full_info() if processes[1:] else process.memory_info()
                memory_bytes += getattr(memory, "pss", memory.rss)
                thread_count += process.num_threads()
                unlinked_sizes.update(platforms.iterate_unlinked_files(process))
                runnable_flags.append(platforms.is_runnable(process))
        used = max(cpu_time - self._cpu_time, 0)
        self._cpu_time += used
        is_awake = used > SAMPLE_INTERVAL / 10 if None in runnable_flags else any(runnable_flags)
        self.elapsed += used if is_awake else max(used, SAMPLE_INTERVAL)

        if memory_bytes > self._memory_bytes:
            return "out of memory"
        if thread_count > limits.MAX_THREADS:
            return "thread limit"
        if len(processes) > limits.MAX_PROCESSES + 1:
            return "process limit"
        if scratch.exceeds_disk_limit(self._kernel.directory, sum(unlinked_sizes.values())):
            return "disk limit"
        return None


def _get_cpu_time(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:4]))  # its own, and that of its reaped children
