"""What an autograder zip tells its autograder, and the limits that fit Gradescope's container."""

import json
from dataclasses import asdict, dataclass
from enum import StrEnum, auto
from pathlib import Path

from tutor._core.errors import TutorError
from tutor.grading.execution.limits import Limits

FORMAT_VERSION = 2

# By default a container has 768 MB, half a core and 10 minutes. The grader needs about 150 MB
# beside the kernel. A level takes up to two jobs, and a second of CPU time takes two there.
KERNEL_MEMORY_MB = 576
GRADING_TIMEOUT = 540  # seconds of wall-clock time, after which the autograder reports a timeout
TOTAL_JOB_SECONDS = 240


class Visibility(StrEnum):
    """When students see a test. The members are in order, from earliest to never."""

    visible = auto()
    after_due_date = auto()
    after_published = auto()
    hidden = auto()


@dataclass(frozen=True)
class AutograderSettings:
    visibility: str = Visibility.visible  # of the public cases
    hidden_visibility: str = Visibility.after_published

    def to_json(self) -> str:
        return json.dumps({"version": FORMAT_VERSION} | asdict(self))

    @classmethod
    def read(cls, path: Path) -> AutograderSettings:
        fields = json.loads(path.read_bytes())
        if fields.pop("version") != FORMAT_VERSION:
            raise TutorError("This autograder is from another release. Build the zip again.")
        return cls(**fields)

    def get_case_visibility(self, is_hidden: bool) -> str:
        """Hidden cases are never shown before the public ones."""
        if not is_hidden:
            return self.visibility
        return max(self.visibility, self.hidden_visibility, key=[*map(str, Visibility)].index)


def get_limits(level_count: int) -> Limits:
    return Limits(memory_mb=KERNEL_MEMORY_MB, job_timeout=TOTAL_JOB_SECONDS / (2 * level_count))
