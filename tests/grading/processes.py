import importlib
import time

import psutil

HAS_SANDBOX = psutil.LINUX and bool(
    importlib.import_module("tutor.grading.execution.sandbox.files").get_landlock_version()
)


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"The condition was still false after {timeout} s."
        time.sleep(0.02)
    return value


def assert_exited(*pids):
    def has_exited(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_exited, pids)), timeout=30)
