"""The grader's half of the process limit: seccomp asks it before a kernel starts a process."""

import errno
import select
import threading
from contextlib import suppress

import psutil
from seccompy import notify

from tutor.grading.execution.limits import MAX_PROCESSES


class ProcessQuota:
    """Answers the seccomp listener at `descriptor` until the kernel has exited."""

    def __init__(self, kernel_process: psutil.Process, descriptor: int) -> None:
        self.is_used = False
        self._kernel_process = kernel_process
        self._remaining_count = MAX_PROCESSES
        threading.Thread(target=self._answer_requests, args=[descriptor], daemon=True).start()

    def _answer_requests(self, descriptor: int) -> None:
        with notify.Listener(descriptor) as listener:
            poller = select.poll()
            poller.register(listener, select.POLLIN)
            while poller.poll()[0][1] & (select.POLLHUP | select.POLLNVAL) == 0:
                with suppress(OSError):  # the requesting process was interrupted or has exited
                    request = listener.recv()
                    if self._acquire_slot():
                        listener.respond(request.id, flags=notify.RespFlag.CONTINUE)
                    else:
                        listener.respond(request.id, error=errno.EAGAIN)

    def _acquire_slot(self) -> bool:
        self.is_used = True
        if self._remaining_count <= 0:  # reclaim the slots of processes that were reaped
            with suppress(psutil.Error):
                descendants = self._kernel_process.children(recursive=True)
                self._remaining_count = MAX_PROCESSES - len(descendants)
        self._remaining_count -= 1
        return self._remaining_count >= 0
