"""Job results on disk, so that grading again repeats no job.

Only what the kernel observed is stored. It is judged again each time.
"""

import hashlib
import json
import shutil
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from tutor._core.files import write_atomically
from tutor.grading.execution.jobs import Job, JobResult, KernelSettings
from tutor.grading.execution.processes import PACKAGE_DIRECTORY

FORMAT_VERSION = 2


class ResultCache:
    """Stores each result in `directory`/cache/LEVEL/VERSION/JOB.json."""

    def __init__(self, directory: Path, settings: KernelSettings) -> None:
        self._directory = directory
        self._environment = _compute_digest(
            [FORMAT_VERSION, asdict(settings.limits), settings.sandboxed, _describe_software()]
        )
        self._lock = threading.Lock()
        for path in directory.glob(f"{'[0-9a-f]' * 64}.json"):  # entries of format 1
            path.unlink()

    def get_result(self, job: Job, fingerprint: str, run: Callable[[], JobResult]) -> JobResult:
        """Return the stored result of `job` on the level with this `fingerprint`, or `run` it."""
        helper_digests = {
            name: hashlib.sha256(content).hexdigest() for name, content in job.helper_files.items()
        }
        key = _compute_digest(vars(job) | {"helper_files": helper_digests})
        path = self._create_version_directory(job.level, fingerprint) / f"{key}.json"
        with suppress(OSError, ValueError, TypeError, KeyError):  # a damaged entry is replaced
            return JobResult.from_json(json.loads(path.read_bytes()))
        result = run()
        write_atomically(path, json.dumps(result, default=vars).encode(), durable=False)
        return result

    def _create_version_directory(self, level: str, fingerprint: str) -> Path:
        """Also remove the level's other versions, whose results no longer apply."""
        level_directory = self._directory / "cache" / level
        directory = level_directory / _compute_digest([self._environment, fingerprint])
        with self._lock:
            if not directory.exists():
                shutil.rmtree(level_directory, ignore_errors=True)
                directory.mkdir(parents=True)
        return directory


def _describe_software() -> list[object]:
    """A job may end differently once a package is installed or upgraded."""
    packages = [path.name for entry in sys.path for path in Path(entry).glob("*.dist-info")]
    source_digest = hashlib.sha256()
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py")):
        source_digest.update(path.read_bytes())
    return [sys.version, sorted(packages), source_digest.hexdigest()]


def _compute_digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=vars).encode()).hexdigest()[:32]
