"""The file through which results leave a kernel. What is written there survives its death.

A record is one line: a JSON header, a tab and a JSON payload.

    ["start", position]        a step of the current request starts
    ["check", exercise]        a check starts
    ["case", case index]       the payload is a trial's observation
    ["checked", exercise]      the payload is the check's Diagnostics
    ["end", position]          the payload is the step's CellResult

The student's code can write any of these, so the reader validates everything.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO, get_args

from tutor.grading.execution import limits
from tutor.grading.execution.jobs import (
    CaseInputs,
    CellResult,
    CellStatus,
    CheckRecord,
    Diagnostics,
)

FILE_NAME = "journal"
MAX_TEXT_LENGTH = 200
MAX_NAME_COUNT = 50
OUTPUT_MIME_TYPES = ("text/plain", "image/png", "image/jpeg", "image/svg+xml")


def write_record(file: BinaryIO, kind: str, key: str | int, payload: Any = None) -> None:
    # The first line break ends a line that an interrupt truncated.
    file.write(f"\n{json.dumps([kind, key])}\t{json.dumps(payload)}\n".encode())


def parse_payload(text: str) -> Any:
    """Return the JSON value of `text`, or None if it is invalid."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        if "\\ud" in text or "\\uD" in text:  # a lone surrogate could not be written to a page
            return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        return value
    return None


@dataclass(frozen=True)
class ScheduledStep:
    index: int  # in `Job.steps`
    slot: str  # where the step's checks are stored


@dataclass
class JournalReader:
    """Follows one request, whose steps are `schedule`, and adds its checks to `checks`."""

    file: BinaryIO
    schedule: Sequence[ScheduledStep]
    case_inputs: CaseInputs
    checks: dict[str, dict[str, CheckRecord]] = field(default_factory=dict)
    results: dict[int, CellResult] = field(default_factory=dict)  # by position in `schedule`
    position: int = -1  # of the step that started last
    _open_check: tuple[str, CheckRecord] | None = None

    @property
    def is_checking(self) -> bool:
        return self._open_check is not None

    def read_new_records(self) -> bool:
        """Apply the records written since the last call. Return whether there were any."""
        has_records = False
        for header, payload in self._iterate_records():
            has_records = True
            match header:
                case ["start", int(position)] if self.position < position < len(self.schedule):
                    self.position, self._open_check = position, None
                case [str(kind), str() | int() as key] if self.position >= 0:
                    self._apply_record(kind, key, payload)
        return has_records

    def _iterate_records(self) -> Iterator[tuple[Any, str]]:
        while (offset := self.file.tell()) < limits.MAX_FILE_BYTES:
            line = self.file.readline(limits.MAX_RECORD_BYTES)
            if not line.endswith(b"\n") and len(line) < limits.MAX_RECORD_BYTES:
                self.file.seek(offset)  # the kernel may still be writing this line
                return
            header, _, payload = line.decode(errors="replace").partition("\t")
            if payload.endswith("\n"):  # else it exceeds the limit
                yield parse_payload(header), payload

    def _apply_record(self, kind: str, key: str | int, payload: str) -> None:
        step = self.schedule[self.position]
        if kind == "end" and key == self.position:
            self.results[self.position] = _parse_cell_result(step.index, parse_payload(payload))
            self._open_check = None
        elif kind == "check" and isinstance(key, str) and key in self.case_inputs:
            self._open_check = key, CheckRecord(step.index)
            self._store_check(step.slot, *self._open_check)
        elif self._open_check:
            exercise, check = self._open_check
            if kind == "case" and isinstance(key, str) and key in self.case_inputs[exercise]:
                check.observations[key] = payload
            elif kind == "checked":
                check = replace(check, diagnostics=_parse_diagnostics(parse_payload(payload)))
                self._open_check = None
            self._store_check(step.slot, exercise, check)

    def _store_check(self, slot: str, exercise: str, check: CheckRecord) -> None:
        """An interrupted check does not replace one that covered more cases."""
        slots = self.checks.setdefault(exercise, {})
        if len(check.observations) >= len(slots.get(slot, check).observations):
            slots[slot] = check


def _parse_cell_result(step_index: int, payload: Any) -> CellResult:
    fields = payload if isinstance(payload, dict) else {}
    status = fields.get("status")
    return CellResult(
        step_index,
        status if status in get_args(CellStatus.__value__) else "error",  # type: ignore[arg-type]
        str(fields.get("error_type", ""))[:MAX_TEXT_LENGTH],
        str(fields.get("error_message", ""))[:MAX_TEXT_LENGTH],
        bool(fields.get("kernel_lost")),
        _parse_names(fields.get("unbound_names")),
        _parse_diagnostics(fields.get("diagnostics")),
        parse_outputs(fields.get("outputs")),
    )


def _parse_diagnostics(payload: Any) -> Diagnostics:
    fields = payload if isinstance(payload, dict) else {}
    return Diagnostics(**{name: _parse_names(fields.get(name)) for name in vars(Diagnostics())})


def _parse_names(payload: Any) -> list[str]:
    names = payload[:MAX_NAME_COUNT] if isinstance(payload, list) else []
    return [name[:MAX_TEXT_LENGTH] for name in names if isinstance(name, str)]


def parse_outputs(payload: Any) -> list[dict[str, str]]:
    bundles = payload if isinstance(payload, list) else []
    return [
        {key: bundle[key] for key in OUTPUT_MIME_TYPES if isinstance(bundle.get(key), str)}
        for bundle in bundles
        if isinstance(bundle, dict)
    ]
