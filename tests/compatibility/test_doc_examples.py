"""The examples in the docs of release 0.1.0 still run."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = sorted(Path(__file__).parent.glob("fixtures/*/doc_examples/*.py"))


@pytest.mark.kernel
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_example_runs(example, tmp_path):
    command = [sys.executable, "-P", example]  # -P: langgraph.py must not shadow the package
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
