"""Shared by the benchmarks: time two functions alternately, and print their ratio."""

import statistics
import subprocess
import sys
import time


def measure_call(function, min_seconds):
    """Return the mean seconds of one call, over at least `min_seconds`."""
    call_count, start_time = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start_time) < min_seconds or not call_count:
        function()
        call_count += 1
    return elapsed / call_count


def measure_alternately(ours, peer, rounds=7, seconds=0.15):
    """Return the median seconds of each. They alternate, so that a busy machine slows both."""
    ours(), peer()
    pairs = [(measure_call(ours, seconds), measure_call(peer, seconds)) for _ in range(rounds)]
    return [statistics.median(times) for times in zip(*pairs, strict=True)]


def measure_in_new_process(code, setup="", rounds=5):
    """Return the median seconds that `code` takes in a new Python process."""
    lines = [setup, "import time", "start_time = time.perf_counter()", code]
    script = "\n".join([*lines, "print(time.perf_counter() - start_time)"])
    outputs = [subprocess.check_output([sys.executable, "-c", script]) for _ in range(rounds)]
    return statistics.median(float(output.split()[-1]) for output in outputs)


def print_ratio(name, ours, peer, target):
    verdict = "met" if peer / ours >= target else "MISSED"
    print(
        f"{name:44} {ours * 1000:10.3f} ms  peer {peer * 1000:10.3f} ms  "
        f"{peer / ours:7.1f}x  target {target}x {verdict}",
        flush=True,
    )
