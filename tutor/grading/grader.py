"""Grades submissions in parallel on an execution backend."""

import itertools
import tempfile
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath

from tutor._core.errors import TutorError
from tutor.grading.execution.backends.base import ExecutionBackend
from tutor.grading.execution.backends.local import LocalBackend
from tutor.grading.execution.jobs import FinalCheckFilter, Job, JobResult, KernelSettings
from tutor.grading.execution.limits import Limits

# These are imported only after the fork server has been started, so that the two overlap.
lazy from tutor.course.catalog import Course
lazy from tutor.course.distribution.export import export_course
lazy from tutor.course.level import Level
lazy from tutor.grading import attempts, preflight
lazy from tutor.grading.execution.cache import ResultCache
lazy from tutor.grading.helper_files import find_local_files
lazy from tutor.grading.results import Attempt, LevelResult, Submission, SubmittedFile
lazy from tutor.grading.scoring import JobRunner
lazy from tutor.grading.submissions.level_detection import find_opened_slugs
lazy from tutor.grading.submissions.notebook import parse_notebook


class Grader:
    def __init__(
        self,
        course: Course,
        settings: KernelSettings,
        backend: ExecutionBackend,
        cache_directory: Path | None,
    ) -> None:
        self._course = course
        self._settings = settings
        self._backend = backend
        self._cache_directory = cache_directory

    @property
    def warnings(self) -> set[str]:
        """One sentence for each protection that does not hold."""
        return self._backend.warnings

    def verify_sandbox(self) -> None:
        self._backend.verify_sandbox()

    def cancel(self) -> None:
        self._backend.cancel()

    def prepare_levels(self, code: str) -> None:
        """Let the backend load the levels that `code` opens, while this process loads them too."""
        for slug in find_opened_slugs(code) & {level.slug for level in self._course.levels}:
            self._backend.prepare_level(slug)

    def verify_levels(self, levels: Iterable[Level]) -> None:
        with self._open_pool(None) as pool:
            self._run_preflight(levels, self._create_runner(), pool)

    def grade_one(self, submission: Submission) -> list[LevelResult]:
        """Grade `submission` without verifying its levels first."""
        with self._open_pool(1) as pool:
            arguments = submission, self._course.levels, self._create_runner()
            return pool.submit(attempts.grade_submission, *arguments).result()

    def grade_all(
        self, submissions: Sequence[Submission], workers: int | None = None
    ) -> Generator[list[LevelResult]]:
        """Yield each submission's results when ready. Only a few are in memory at a time."""
        levels, runner = self._course.levels, self._create_runner()
        worker_count = workers or self._backend.get_worker_count()
        remaining = iter(submissions)
        running: set[Future[list[LevelResult]]] = set()
        with self._open_pool(worker_count) as pool:
            self._run_preflight(self._find_submitted_levels(submissions), runner, pool)
            while True:
                for submission in itertools.islice(remaining, 2 * worker_count - len(running)):
                    running.add(pool.submit(attempts.grade_submission, submission, levels, runner))
                if not running:
                    return
                # The timeout lets Ctrl-C through on Windows.
                done, running = wait(running, timeout=1, return_when=FIRST_COMPLETED)
                for future in done:
                    yield future.result()

    def _find_submitted_levels(self, submissions: Sequence[Submission]) -> list[Level]:
        levels = self._course.levels
        slugs: set[str] = set()
        for submission in submissions:
            if len(slugs) < len(levels):
                files = attempts.read_notebooks(submission, levels)
                for slug in {file.level.slug for file in files if file.level} - slugs:
                    slugs.add(slug)
                    self._backend.prepare_level(slug)
        return [level for level in levels if level.slug in slugs]

    def _run_preflight(
        self, levels: Iterable[Level], runner: JobRunner, pool: ThreadPoolExecutor
    ) -> None:
        checks = preflight.verify_solution, preflight.verify_starters
        calls = [partial(check, level, runner) for level in levels for check in checks]
        # The first runs alone, so that threads do not race to resolve the same lazy imports.
        for batch in (calls[:1], calls[1:]):
            for future in [pool.submit(call) for call in batch]:
                future.result()

    def _create_runner(self) -> JobRunner:
        directory = self._cache_directory
        cache = ResultCache(directory, self._settings) if directory else None

        def run_job(job: Job, level: Level, needs_final_check: FinalCheckFilter) -> JobResult:
            run = partial(self._backend.run_job, job, needs_final_check)
            return cache.get_result(job, level.fingerprint, run) if cache else run()

        return JobRunner(run_job, self._settings.limits)

    @contextmanager
    def _open_pool(self, worker_count: int | None) -> Iterator[ThreadPoolExecutor]:
        """Jobs run in other threads, since the caller's may already have an event loop."""
        with ThreadPoolExecutor(worker_count or self._backend.get_worker_count()) as pool:
            try:
                yield pool
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                self.cancel()
                raise


@contextmanager
def open_grader(
    course: Course,
    *,
    limits: Limits | None = None,
    sandboxed: bool = True,
    private_paths: Iterable[Path] = (),
    cluster: str | None = None,
    cache_directory: Path | None = None,
) -> Iterator[Grader]:
    """Start an execution backend for `course`. No kernel can read `private_paths`."""
    if not course.is_built_in:
        private_paths = [*private_paths, course.directory]
    settings = KernelSettings(
        limits or Limits(),
        sandboxed,
        tuple(str(path.resolve()) for path in private_paths),
        {} if course.is_built_in else _read_released_files(course),
    )
    with closing(_create_backend(cluster, settings)) as backend:
        yield Grader(course, settings, backend, cache_directory)


def check_notebook(path: Path, course: Course, *, fallback: bool = False) -> LevelResult:
    """Score one's own notebook, sandboxed as far as this machine allows.

    With `fallback`, a notebook of no level in `course` is tried on the built-in course.
    """
    with open_grader(course) as grader:
        code = ""
        with suppress(TutorError):  # grading reports it
            code = parse_notebook(path.read_bytes()).code
        grader.prepare_levels(code)
        file = SubmittedFile(path.name, PurePosixPath(path.name), path.read_bytes)
        attempt = Attempt((file,), tuple(find_local_files(path, code)))
        [result] = grader.grade_one(Submission("", path.stem, (attempt,)))
    if result.status == "unknown level" and fallback and not course.is_built_in:
        return check_notebook(path, Course())
    return result


def _read_released_files(course: Course) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory, "course")
        export_course(course, directory)
        paths = (path for path in directory.rglob("*") if path.is_file())
        return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def _create_backend(cluster: str | None, settings: KernelSettings) -> ExecutionBackend:
    if cluster is None:
        return LocalBackend(settings)
    try:
        from tutor.grading.execution.backends.dask import DaskBackend
    except ModuleNotFoundError as error:
        message = "--cluster needs Dask. Install the extra: graph-tutor[cluster]."
        raise TutorError(message) from error
    return DaskBackend(cluster, settings)
