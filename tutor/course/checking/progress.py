"""The learner's progress, stored in the workspace.

The file is append-only, so that two kernels can write to it at once. Each line is a JSON object
with a "level", and either an "exercise" and its "status", or "reset": true.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

FORMAT_VERSION = 2  # version 1 has no "reset"
PROGRESS_FILE = ".tutor/progress.jsonl"


class Progress:
    def __init__(self, workspace: Path) -> None:
        self.path = workspace / PROGRESS_FILE
        self._unsaved_lines: list[bytes] = []  # for a read-only workspace

    def get_statuses(self, slug: str) -> dict[str, str]:
        """Return the status of each attempted exercise. A pass stands until the level is reset."""
        statuses: dict[str, str] = {}
        lines = []
        with suppress(OSError):
            lines = self.path.read_bytes().splitlines()
        for line in lines + self._unsaved_lines:
            with suppress(ValueError):  # a truncated line
                match json.loads(line):
                    case {"level": level, "reset": True} if level == slug:
                        statuses.clear()
                    case {"level": level, "exercise": str(name), "status": str(status)}:
                        if level == slug and statuses.get(name) != "passed":
                            statuses[name] = status
        return statuses

    def record_status(self, slug: str, exercise_name: str, status: str) -> str | None:
        """Store `status`. Return a warning if it could not be saved."""
        stored = self.get_statuses(slug).get(exercise_name)
        if status == "not attempted" or stored in ("passed", status):
            return None
        return self._append_entry({"level": slug, "exercise": exercise_name, "status": status})

    def reset_level(self, slug: str) -> str | None:
        """Forget the level's statuses. Return a warning if that could not be saved."""
        return self._append_entry({"level": slug, "reset": True})

    def _append_entry(self, entry: dict[str, Any]) -> str | None:
        line = b"\n" + json.dumps({"version": FORMAT_VERSION} | entry).encode()
        try:
            self.path.parent.mkdir(exist_ok=True)
            with self.path.open("ab") as file:
                file.write(line)
        except OSError as error:
            self._unsaved_lines.append(line)
            return f"Your progress could not be saved in {self.path.parent}: {error.strerror}."
        return None
