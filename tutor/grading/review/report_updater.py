"""Keeping the reports up to date while reviewers work."""

import asyncio
import subprocess
import sys
from pathlib import Path

IDLE_DELAY = 2  # seconds without a change, after which the reports are written


class ReportUpdater:
    """Writes the reports in another process, so that saving a score never waits for them."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._change_count = 0
        self._task: asyncio.Task[None] | None = None
        self._error = ""

    def schedule_update(self) -> None:
        self._change_count += 1
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._update_until_current())

    def get_status(self) -> dict[str, object]:
        return {"is_updating": bool(self._task and not self._task.done()), "error": self._error}

    async def _update_until_current(self) -> None:
        written_count = 0
        while written_count != (change_count := self._change_count):
            await asyncio.sleep(IDLE_DELAY)
            if change_count == self._change_count:
                # -P, since the working directory may have students' modules.
                command = [sys.executable, "-P", "-m", "tutor", "review", "--update-reports"]
                process = await asyncio.to_thread(
                    subprocess.run,
                    [*command, str(self._directory.resolve())],
                    capture_output=True,
                    start_new_session=True,  # Ctrl-C is for the server
                )
                self._error = process.stderr.decode(errors="replace") if process.returncode else ""
                written_count = change_count
