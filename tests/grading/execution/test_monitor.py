"""The monitor's clock, on real processes whose state the test controls."""

import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from tests.grading.processes import wait_until
from tutor.grading.execution.launcher import KernelHandle
from tutor.grading.execution.monitor import SAMPLE_INTERVAL, ResourceMonitor

SAMPLE_COUNT = 20


@contextmanager
def monitor_process(source, directory):
    command = [sys.executable, "-S", "-c", f"print(flush=True)\n{source}"]
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield process, ResourceMonitor(KernelHandle(process, directory, None), 512)
        finally:
            process.kill()


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux reports a process waiting for a core.")
def test_a_runnable_process_is_charged_only_its_cpu_time(tmp_path):
    with monitor_process("while True: pass", tmp_path) as (process, monitor):
        for _ in range(SAMPLE_COUNT):  # as if it got almost no CPU time in each interval
            assert monitor.take_sample() is None
        assert monitor.elapsed <= sum(process.cpu_times()[:2]) + 1e-6


def test_a_sleeping_process_is_charged_each_interval(tmp_path):
    with monitor_process("import time; time.sleep(600)", tmp_path) as (process, monitor):
        wait_until(lambda: process.status() == psutil.STATUS_SLEEPING)
        monitor.reset_cpu_time()
        for _ in range(SAMPLE_COUNT):
            monitor.take_sample()
        assert monitor.elapsed == pytest.approx(SAMPLE_COUNT * SAMPLE_INTERVAL)
