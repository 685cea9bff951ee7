"""Parsing overrides files: the instructor's scores, comments, extensions and adjustments."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from tutor.grading.lms.csv_file import (
    Sheet,
    SheetError,
    SheetRow,
    format_csv,
    format_number,
    normalize_text,
    parse_number,
)
from tutor.grading.lms.timestamps import parse_timestamp
from tutor.grading.records.levels import LevelSummary
from tutor.grading.records.student_index import StudentIndex

REQUIRED_COLUMNS = ("student", "level", "exercise", "score", "comment")
RULE_COLUMNS = ("adjustment", "extension", "submitted")
# The byte order mark makes Excel save the file as UTF-8 again.
EMPTY_OVERRIDES = format_csv([REQUIRED_COLUMNS + RULE_COLUMNS]).encode("utf-8-sig")

_TIME_ADVICE = (
    "Write a time like 2027-02-01T23:59: the T stops a spreadsheet program from reformatting it."
)
_DURATION = re.compile(r"\+?(?P<count>[\d.,]{1,6}) ?(?:(?P<hours>h|hours?)|d|days?)?")


@dataclass(frozen=True)
class Amount:
    """Points, or a percent of the maximum score."""

    value: float
    is_percent: bool = False

    def get_points(self, max_score: float) -> float:
        return round(self.value * max_score / 100, 6) if self.is_percent else self.value


@dataclass(frozen=True)
class Override:
    location: str = field(compare=False)  # "overrides.csv, line 3"
    level: str  # "" for a comment on all of the student's work
    exercise: str  # "" for the whole level
    comment: str = ""
    score: Amount | None = None
    out_of: float | None = None  # the 8 of "3.6 of 8"
    is_excused: bool = False
    adjustment: Amount | None = None
    extension: timedelta | datetime | None = None
    submitted_at: datetime | None = None


class Overrides:
    """The lines of one or more files, by student key."""

    def __init__(self, students: StudentIndex, levels: Mapping[str, LevelSummary]) -> None:
        self.notices: list[str] = []
        self.by_key: dict[str, list[Override]] = {}
        self._students = students
        self._levels = levels

    def add_file(self, path: Path, content: bytes) -> None:
        if not content.decode(errors="replace").strip("\ufeff\r\n\t "):
            return
        advice = f"Begin it with: {','.join(REQUIRED_COLUMNS)}"
        sheet = Sheet(path, content, lambda c: "student" in c, advice, skip_initial_space=True)
        _check_header(sheet)
        earlier_files = {key: overrides.copy() for key, overrides in self.by_key.items()}
        for row in sheet.rows:
            try:
                override = self._parse_row(sheet, row)
                key = self._find_key(row[sheet.find_column("student")], override)
                # A line that was copied from one file to the other applies once.
                if key is not None and override not in earlier_files.get(key, ()):
                    _check_conflicts(override, self.by_key.setdefault(key, []))
                    self.by_key[key].append(override)
            except SheetError as error:
                raise sheet.make_error(row, str(error)) from None

    def _find_key(self, student: str, override: Override) -> str | None:
        if not student:
            raise SheetError("the student is missing. Give their id or their name.")
        key = self._students.find_key(student, override.level)
        if key is None:
            self.notices.append(
                f"{override.location} is not used: no student has the id or name {student!r}."
            )
        return key

    def _parse_row(self, sheet: Sheet, row: SheetRow) -> Override:
        level, exercise, score, comment, adjustment, extension, submitted = (
            row[sheet.find_column(title)] for title in (*REQUIRED_COLUMNS[1:], *RULE_COLUMNS)
        )
        if "\ufffd" in "".join(row[column] for column in range(len(row.cells))):
            raise SheetError('some characters are not UTF-8. Save the file as "CSV UTF-8".')
        if "".join(row.cells[len(sheet.titles) :]).strip() or (score and comment.isdigit()):
            raise SheetError("a comma splits a score or a comment. Put it in quotation marks.")
        changes_level = bool(adjustment or extension or submitted or _is_excused(score))
        if not level and (exercise or score or changes_level) and len(self._levels) == 1:
            (level,) = self._levels
        if level or exercise or score or changes_level:
            level = _match_name("level", level, self._levels)
        max_score = self._levels[level].max_score if level else 0
        if exercise:
            exercises = {own.name: own for own in self._levels[level].exercises}
            exercise = _match_name("exercise", exercise, exercises)
            max_score = exercises[exercise].max_score
            if extension or submitted or _is_excused(score):
                raise SheetError("this rule applies to a whole level. Leave the exercise empty.")
        return Override(
            f"{sheet.path.name}, line {row.line_number}",
            level,
            exercise,
            comment,
            *_parse_score(score, max_score),
            _is_excused(score),
            _parse_adjustment(adjustment),
            _parse_extension(extension),
            _parse_submitted(submitted),
        )


def _check_header(sheet: Sheet) -> None:
    # A misspelled column would silently drop its values. Other columns are allowed.
    titles = [normalize_text(title) for title in sheet.titles]
    for column in (*REQUIRED_COLUMNS, *RULE_COLUMNS):
        lookalikes = [t for t in titles if t != column and t.startswith(column[:5])]
        is_missing = column not in titles and (column in REQUIRED_COLUMNS or lookalikes)
        if is_missing or titles.count(column) > 1:
            header = ",".join(REQUIRED_COLUMNS + RULE_COLUMNS)
            problem = f"there must be one column {column!r}. The header is {header}."
            raise sheet.make_error(sheet.header, problem)


def _check_conflicts(override: Override, others: list[Override]) -> None:
    def get_values(line: Override) -> dict[str, object]:
        score = (line.score, line.out_of) if line.score else line.is_excused
        return {"score": score, "extension": line.extension, "time": line.submitted_at}

    for other in others:
        if (other.level, other.exercise) == (override.level, override.exercise):
            for name, value in get_values(override).items():
                if value and get_values(other)[name] not in (None, False, value):
                    raise SheetError(
                        f"{other.location} gives the same work another {name}. Keep one."
                    )


def _match_name(kind: str, given: str, names: Iterable[str]) -> str:
    for name in names:
        if normalize_text(name) == normalize_text(given):
            return name
    raise SheetError(f"the {kind} {given!r} is not one of {', '.join(names)}.")


def _is_excused(score: str) -> bool:
    return normalize_text(score) in ("excused", "ex")


def _parse_amount(text: str) -> Amount | None:
    value = parse_number(text.removesuffix("%").strip())
    return None if value is None else Amount(value, text.endswith("%"))


def _parse_score(text: str, max_score: float) -> tuple[Amount | None, float | None]:
    if not text or _is_excused(text):
        return None, None
    points, *rest = re.split(r" *(?:/|out of|of) *", text, maxsplit=1)
    amount, out_of = _parse_amount(points), parse_number(rest[0]) if rest else None
    limit = round(out_of or max_score, 6)
    if amount is None or (rest and not out_of) or amount.get_points(limit) > limit:
        raise SheetError(
            f"{text!r} is not a score from 0 to {format_number(limit)}, a percent or 'excused'. "
            "Extra credit goes in the column 'adjustment'."
        )
    return amount, out_of


def _parse_adjustment(text: str) -> Amount | None:
    if not text:
        return None
    is_negative = text[0] in "-\N{MINUS SIGN}\N{EN DASH}"
    amount = _parse_amount(text[1:] if is_negative else text.removeprefix("+"))
    if amount is None:
        raise SheetError(
            f"the adjustment {text!r} is not like +2, -0.5 or +10%. If it is part of a comment "
            "that a comma splits, put the comment in quotation marks."
        )
    return Amount(-amount.value if is_negative else amount.value, amount.is_percent)


def _parse_extension(text: str) -> timedelta | datetime | None:
    if not text:
        return None
    match = _DURATION.fullmatch(normalize_text(text))
    if match and (count := parse_number(match["count"])) is not None and count <= 1000:
        return timedelta(hours=count) if match["hours"] else timedelta(days=count)
    if due := parse_timestamp(text):
        return due
    raise SheetError(f"the extension {text!r} is not like 2 days or 12 hours. {_TIME_ADVICE}")


def _parse_submitted(text: str) -> datetime | None:
    submitted_at = parse_timestamp(text)
    if text and submitted_at is None:
        raise SheetError(f"the time {text!r} is ambiguous. {_TIME_ADVICE}")
    return submitted_at
