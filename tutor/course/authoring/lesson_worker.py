"""The worker process of lesson_runner.py.

A step is {"run": code, "observe": exercise name, "undo": bool}, and each key is optional. Its
result is {"error": text, "stderr": text, "observations": {case name: observation}}.
"""

import io
import json
import os
import sys
import warnings
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from tutor.course.checking.answer_cells import find_answer
from tutor.course.checking.delegation import register_check_handler
from tutor.course.checking.runner import run_trial
from tutor.course.level import Level


class HeadlessShell(InteractiveShell):
    def enable_gui(self, gui: str | None = None) -> None:
        """`%matplotlib inline` calls this, and there is no event loop to start."""


def run_step(step: dict[str, Any], shell: Any, level: Level) -> dict[str, Any]:
    previous_namespace = dict(shell.user_ns)
    with redirect_stderr(io.StringIO()) as stderr:
        execution = shell.run_cell(step.get("run", "pass"), store_history=True)
    error = execution.error_before_exec or execution.error_in_exec
    result: dict[str, Any] = {
        "error": f"{type(error).__name__}: {error}" if error else "",
        "stderr": stderr.getvalue(),
    }
    if step.get("observe"):
        exercise = level.get_exercise(step["observe"])
        answer = find_answer(exercise, shell.user_ns)
        result["observations"] = {
            case.name: run_trial(exercise, answer, case.input) for case in exercise.cases
        }
    if step.get("undo"):
        shell.user_ns.clear()
        shell.user_ns.update(previous_namespace)
    return result


def main(level_directory: Path, steps_path: Path, results_path: Path) -> None:
    shell, level = HeadlessShell.instance(), Level(level_directory)
    register_check_handler(shell, lambda *_: None)  # a check needs the baseline being built
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    results = [run_step(step, shell, level) for step in json.loads(steps_path.read_bytes())]
    results_path.write_text(json.dumps(results))
    os._exit(0)  # a lesson may leave threads running


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
