import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

import tutor
from tests.engine.graphs import TIMEOUT, Order, build_graph, create_config
from tutor import MemoryCheckpointer, SqliteCheckpointer

PASS_COUNT = 150
SCRIPT = f"""
import sys
from dataclasses import replace
from tests.engine.graphs import Order, create_config, build_graph
from tutor import SqliteCheckpointer

def count(order):
    if __name__ == "__main__":
        print(order.amount, flush=True)
    return replace(order, amount=order.amount + 1)

inner = build_graph("START count END", count=count)
loop = dict(back_to="inner", max_count={PASS_COUNT})
desk = build_graph("START inner again", inner=inner, again=loop)
"""


@contextmanager
def start_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[3], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.kernel
def test_a_run_killed_at_random_moments_loses_no_checkpointed_step(tmp_path):
    shop, path, rng = {"__name__": "shop"}, tmp_path / "checkpoints.db", random.Random(3)
    exec(SCRIPT, shop)
    desk, store = shop["desk"], SqliteCheckpointer(path)
    # The child's limit keeps it from finishing, however late the kill comes.
    options = "checkpointer=SqliteCheckpointer(sys.argv[1]), max_iterations=40"
    resume_code = f"desk.resume(create_config({options}))"
    desk.invoke(Order(), create_config(checkpointer=store, interrupt_before=["inner"]))
    config = create_config(checkpointer=store, max_iterations=2 * PASS_COUNT)
    for _ in range(6):
        with start_python(SCRIPT + resume_code, path) as process:
            started = [process.stdout.readline() for _ in range(rng.randint(1, 8))]
            time.sleep(rng.random() / 500)
            process.kill()
            started += process.stdout.readlines()
        # Each pass that started was checkpointed, and no more than that last one was lost.
        assert desk.last_result(config).state.amount - int(started[-1]) in (0, 1)
    assert desk.resume(config).state.amount == PASS_COUNT
    assert {checkpoint.step for checkpoint in desk.history(config)} == set(
        range(2 * PASS_COUNT + 1)
    )


@pytest.mark.kernel
def test_a_process_locks_its_thread_until_it_dies(tmp_path):
    path, desk = tmp_path / "checkpoints.db", build_graph("START pay END")
    config = create_config(checkpointer=SqliteCheckpointer(path), interrupt_before=["pay"])
    desk.invoke(Order(), config)
    code = SCRIPT + "build_graph('START pay END', pay=lambda _: input('paying\\n'))"
    with start_python(
        code + ".resume(create_config(checkpointer=SqliteCheckpointer(sys.argv[1])))", path
    ) as p:
        assert p.stdout.readline() == "paying\n"
        with pytest.raises(tutor.ThreadBusyError, match="Another run is using thread 't'"):
            desk.resume(config)
        assert desk.invoke(
            Order(), create_config(checkpointer=config.checkpointer, thread_id="u")
        ).step
    assert desk.resume(config).state.log == ("pay",)


@pytest.mark.parametrize("use_sqlite", [False, True])
def test_of_racing_resumes_only_one_runs(use_sqlite, tmp_path):
    memory, paid, start = MemoryCheckpointer(), [], threading.Barrier(6, timeout=TIMEOUT)
    desk = build_graph("START pay END", pay=lambda order: paid.append(time.sleep(0.01)) or order)

    def open_config():
        store = SqliteCheckpointer(tmp_path / "checkpoints.db") if use_sqlite else memory
        return create_config(checkpointer=store, interrupt_before=["pay"])

    def race(config):
        start.wait()
        try:
            return desk.resume(config).status
        except tutor.ThreadBusyError, tutor.AlreadyCompletedError:
            return "refused"

    for _ in range(5):
        desk.invoke(Order(), open_config())
        with ThreadPoolExecutor(6) as pool:
            outcomes = sorted(pool.map(race, [open_config() for _ in range(6)]))
        assert outcomes == ["finished"] + ["refused"] * 5
    assert len(paid) == 5


def test_a_file_that_is_not_checkpoints_is_left_as_it_is(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("my notes\n" * 50)
    with pytest.raises(tutor.CheckpointCorruptedError, match="not a checkpoint database"):
        SqliteCheckpointer(path)
    assert path.read_text() == "my notes\n" * 50


@pytest.mark.parametrize(
    ("name", "expected"), [(":memory:", "Name a file"), ("x", "cannot be used")]
)
def test_a_path_that_cannot_hold_checkpoints(name, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("x").mkdir()
    with pytest.raises(tutor.CheckpointError, match=expected):
        SqliteCheckpointer(name)
