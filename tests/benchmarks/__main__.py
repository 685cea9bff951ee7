"""Prints every figure in docs/performance.md, which has the command."""

import subprocess
import sys
from pathlib import Path

runs = [[path.stem] for path in sorted(Path(__file__).parent.glob("bench_*.py"))]
for name, *options in [*runs, ["bench_grading", "--scale"]]:
    print("\n==", name, *options, flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}", *options], check=True)
