"""Runs a lesson in a worker process, to observe its starters and sample answers."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tutor.course.errors import CourseError
from tutor.course.level import Level

TIMEOUT_SECONDS = 300
WORKER_MODULE = "tutor.course.authoring.lesson_worker"


def run_lesson_steps(level: Level, steps: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Run `steps` in a new IPython, in an empty directory. lesson_worker.py defines a step."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        steps_path, results_path = Path(temporary, "steps.json"), Path(temporary, "results.json")
        steps_path.write_text(json.dumps(steps))
        (working_directory := Path(temporary, "work")).mkdir()
        environment = {k: v for k, v in os.environ.items() if not k.startswith("TUTOR_MODEL")} | {
            "TUTOR_HEADLESS": "1",
            "TUTOR_COURSE": str(level.directory.parent),
            "IPYTHONDIR": str(Path(temporary, "ipython")),
            "MPLBACKEND": "agg",  # plt.show() must not open a window
        }
        try:
            process = subprocess.run(
                [sys.executable, "-m", WORKER_MODULE, level.directory, steps_path, results_path],
                cwd=working_directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise CourseError(
                f"{level.lesson} was still running after {TIMEOUT_SECONDS} seconds. Look for a "
                "cell that never ends."
            ) from None
        if not results_path.exists():
            stderr = process.stderr.decode(errors="replace")[-1000:]
            raise CourseError(f"A cell of {level.lesson} ended Python. {stderr}".strip())
        return list(json.loads(results_path.read_bytes()))
