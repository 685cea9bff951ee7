"""Due dates and late penalties. Times are wall-clock times in the zone that the LMS displays."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from tutor._core.errors import TutorError
from tutor.grading.lms.timestamps import TIMESTAMP_EXAMPLE, parse_timestamp


@dataclass(frozen=True)
class Deadline:
    due: datetime | None = None
    late_penalty: float | None = None  # the percent of the score lost for each started day

    def merge(self, newer: Deadline) -> Deadline:
        penalty = self.late_penalty if newer.late_penalty is None else newer.late_penalty
        return Deadline(newer.due or self.due, penalty)

    def apply_edit(self, old: Deadline, new: Deadline) -> Deadline:
        """Take each value that differs between `old` and `new` from `new`, even if it is None."""
        return Deadline(
            self.due if old.due == new.due else new.due,
            self.late_penalty if old.late_penalty == new.late_penalty else new.late_penalty,
        )


def parse_deadline(due: str | datetime | None, late_penalty: float | None, source: str) -> Deadline:
    """`source` says where the values come from, for error messages."""
    due_time = None if due is None else parse_timestamp(str(due))
    if due is not None and due_time is None:
        raise TutorError(
            f"The due date {str(due)!r} in {source} is ambiguous or not a date. Write it like "
            f'"{TIMESTAMP_EXAMPLE}", with no time zone: it is in the zone that your LMS shows you.'
        )
    if late_penalty is not None and not 0 <= late_penalty <= 100:
        raise TutorError(
            f"The late penalty in {source} is {late_penalty}. Give a percent from 0 to 100."
        )
    return Deadline(due_time, late_penalty)


def count_late_days(submitted_at: datetime, due: datetime) -> int:
    """Count started days. The whole minute that `due` names is on time."""
    delay = submitted_at.replace(second=0, microsecond=0) - due
    return max(0, math.ceil(delay / timedelta(days=1)))
