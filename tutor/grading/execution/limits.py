"""Resource limits for one notebook. docs/confinement.md lists them for instructors."""

from dataclasses import dataclass

from tutor._core.errors import TutorError

MB = 2**20

DEFAULT_CELL_TIMEOUT = 20  # seconds
DEFAULT_MEMORY_MB = 2048
MIN_MEMORY_MB = 512
CELL_TIMEOUTS_PER_NOTEBOOK = 6
MAX_RESTARTS = 3
MAX_DISK_BYTES = 256 * MB
MAX_FILE_BYTES = 64 * MB
MAX_FILES = 5000
MAX_OPEN_FILES = 512
MAX_PROCESSES = 64
MAX_THREADS = 512
MAX_MESSAGE_BYTES = 1 * MB
MAX_RECORD_BYTES = 8 * MB  # one line of the journal, such as a trial's observation
MAX_OUTPUT_CHARACTERS = 4 * MB  # the outputs that are kept of one cell
MAX_CELLS = 4000
MAX_CODE_CHARACTERS = 5 * MB
MAX_HELPER_BYTES = 64 * MB
MAX_HELPER_FILES = 1000


@dataclass(frozen=True)
class Limits:
    """The configurable limits. Timeouts are in seconds."""

    cell_timeout: float = DEFAULT_CELL_TIMEOUT
    memory_mb: int = DEFAULT_MEMORY_MB
    job_timeout: float = float("inf")  # for all of a job's cells, trials and restarts together

    def __post_init__(self) -> None:
        if not self.cell_timeout > 0:
            raise TutorError(
                f"The time limit is {self.cell_timeout}. Give a number of seconds above 0."
            )
        if self.memory_mb < MIN_MEMORY_MB:
            raise TutorError(
                f"A kernel cannot run in {self.memory_mb} MB. Give a memory limit of "
                f"{MIN_MEMORY_MB} or more."
            )

    @property
    def notebook_timeout(self) -> float:
        return self.cell_timeout * CELL_TIMEOUTS_PER_NOTEBOOK
