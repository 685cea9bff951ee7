"""A real scheduler and two workers on loopback."""

import csv
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

import tutor
from tests.grading.classroom import RIGHT, copy_course, write_notebooks
from tests.grading.processes import HAS_SANDBOX, assert_exited, wait_until

pytestmark = pytest.mark.kernel
distributed = pytest.importorskip("distributed")


def test_each_submission_is_recorded_once_though_a_worker_is_lost(tmp_path):
    course, out = copy_course(tmp_path), tmp_path / "out"
    read_hidden_cases = f"open({str(course / 'sums' / 'hidden.py')!r})"
    # Every other student stops after the first exercise.
    files = {
        f"s{n:02}": (
            *RIGHT[: 3 if n % 2 else 5],
            f"__import__('time').sleep(0.3)  # {n}",
            read_hidden_cases,
        )
        for n in range(12)
    }
    write_notebooks(tmp_path / "in", files)
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            distributed.LocalCluster(
                n_workers=0, host="127.0.0.1", protocol="tcp://", dashboard_address="127.0.0.1:0"
            )
        )
        address, workers = scheduler.scheduler_address, []
        for name in ("surviving", "killed"):
            (tmp_path / name).mkdir()
            command = [sys.executable, "-m", "distributed.cli.dask_worker", address]
            command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
            worker = stack.enter_context(subprocess.Popen(command, cwd=tmp_path / name))
            stack.callback(worker.kill)
            workers.append(psutil.Process(worker.pid))
        wait_until(lambda: len(scheduler.scheduler.workers) == 2)

        grading = stack.enter_context(ThreadPoolExecutor()).submit(
            tutor.grade,
            tmp_path / "in",
            out,
            course=course,
            cluster=address,
            trust_submissions=not HAS_SANDBOX,
        )
        wait_until(lambda: grading.done() or len(list(out.glob("feedback/*"))) >= 2)
        assert not grading.done(), grading.result()
        server_and_kernel = wait_until(
            lambda: (children := workers[1].children(recursive=True))[1:] and children
        )
        workers[1].kill()
        graded_class = grading.result()
        assert_exited(*(process.pid for process in server_and_kernel))
        wait_until(lambda: not workers[0].children())

    with graded_class.grades.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["student"], row["score"]) for row in rows] == [
        (name, "4" if n % 2 else "5") for n, name in enumerate(files)
    ]
    assert all(("PermissionError" in row["note"]) == HAS_SANDBOX for row in rows)


def test_an_address_with_no_scheduler_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("tutor.grading.execution.backends.dask.CONNECT_TIMEOUT", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(tutor.TutorError, match=f"No Dask scheduler answers at {address}"):
            tutor.grade(tmp_path, tmp_path / "out", cluster=address)
