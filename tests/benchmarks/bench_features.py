"""Each feature at its usual size and at ten times that, in a script and in a notebook's kernel.

    uv run python -m tests.benchmarks.bench_features [TEXT ...]

A kernel's time is measured from its client, so it includes the output. TEXT selects by name.
"""

import os
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from functools import partial

from tests.benchmarks.bench_course import measure_seconds, start_kernel
from tests.benchmarks.features import WORKLOADS
from tests.benchmarks.release import ROOT

ROUND_COUNT = 4  # the fastest counts; the first also has the imports


def measure_fastest(work):
    return 1000 * min(measure_seconds(work) for _ in range(ROUND_COUNT))


def main(filters):
    os.environ.pop("TUTOR_HEADLESS", None)
    os.environ["PYTHONPATH"] = str(ROOT)
    print(f"{'ms':46}{'usual size':>10}{'script':>8}{'x10':>8}{'notebook':>10}{'x10':>8}")
    with (
        tempfile.TemporaryDirectory() as directory,
        chdir(directory),
        start_kernel(directory) as (run_cell, _),
    ):
        run_cell("from tests.benchmarks.features import WORKLOADS")
        for name, (usual_size, create_workload) in WORKLOADS.items():
            if filters and not any(text in name for text in filters):
                continue
            script, notebook = [], []
            for size in (usual_size, 10 * usual_size):
                with redirect_stdout(None):
                    script.append(measure_fastest(create_workload(size)))
                run_cell(f"work = WORKLOADS[{name!r}][1]({size})")
                notebook.append(measure_fastest(partial(run_cell, "work();")))
            row = "{:8.1f}{:8.1f}{:10.1f}{:8.1f}".format(*script, *notebook)
            print(f"{name:46}{usual_size:10}{row}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
