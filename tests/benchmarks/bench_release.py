"""Times the workloads of release 0.1.0's benchmarks on that release and on this checkout.

    uv run --with rcssmin --with rjsmin python -m tests.benchmarks.bench_release [TEXT ...]

Each version runs in a process of its own, and the two take turns. TEXT selects workloads by name.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack, redirect_stdout
from functools import partial
from pathlib import Path

from tests.benchmarks.release import ROOT, export_release
from tests.benchmarks.timing import measure_call, measure_in_new_process
lazy from tests.benchmarks import bench_bridge, bench_engine, bench_player, release_workloads

ROUND_COUNT = 9


def create_measurements(directory):
    """Return by name a function that measures seconds. All use only the public API of 0.1.0."""
    workloads = bench_engine.create_released_workloads(directory)
    workloads |= bench_bridge.create_released_workloads()
    workloads["player, 200 nodes and 10,000 steps"] = bench_player.create_large_drawing()
    for size in release_workloads.SIZES:
        features = release_workloads.create_workloads(size, directory)
        workloads |= {f"{name}: {size}": work for name, work in features.items()}
    return {name: partial(measure_call, work, 0.05) for name, work in workloads.items()} | {
        name: partial(measure_in_new_process, code, setup, rounds=1)
        for name, code, setup in [
            ("from tutor import StateGraph", "from tutor import StateGraph", ""),
            ("first player of a process", bench_player.FIRST_PLAYER, "import IPython"),
        ]
    }


def serve_measurements():
    with tempfile.TemporaryDirectory() as directory:
        measurements = create_measurements(Path(directory))
        print("\t".join(measurements), flush=True)
        for line in sys.stdin:
            with redirect_stdout(None):
                seconds = measurements[line.strip()]()
            print(seconds, flush=True)


def start_worker(checkout):
    # -P and the order of the path take `tutor` from `checkout`, and the workloads from here.
    environment = os.environ | {"PYTHONPATH": f"{checkout}{os.pathsep}{ROOT}"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-P", "-m", __spec__.name, "--worker"]
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command, cwd=checkout, env=environment, stdin=pipe, stdout=pipe, text=True
    )


def request_measurement(worker, name):
    print(name, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def main(filters):
    with ExitStack() as stack:
        checkouts = ROOT, stack.enter_context(export_release())
        workers = [stack.enter_context(start_worker(checkout)) for checkout in checkouts]
        names, _ = (worker.stdout.readline().strip().split("\t") for worker in workers)
        print(f"{'':48}{'ms now':>10}{'ms in 0.1.0':>13}{'speed':>8}")
        for name in names:
            if filters and not any(text in name for text in filters):
                continue
            _, *rounds = (  # the first round fills the caches
                [request_measurement(worker, name) for worker in workers]
                for _ in range(ROUND_COUNT + 1)
            )
            current, released = (1000 * statistics.median(it) for it in zip(*rounds, strict=True))
            ratio = statistics.median(old / new for new, old in rounds)
            print(f"{name:48}{current:10.3f}{released:13.3f}{ratio:7.2f}x", flush=True)


if __name__ == "__main__":
    serve_measurements() if "--worker" in sys.argv else main(sys.argv[1:])
