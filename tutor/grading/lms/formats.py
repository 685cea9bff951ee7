"""Canvas's gradebook export and Moodle's grading worksheet: reading one, and writing an upload."""

import html
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tutor.grading.lms.csv_file import (
    Sheet,
    SheetError,
    SheetRow,
    escape_formula,
    format_csv,
    format_number,
    normalize_text,
    parse_number,
)
from tutor.grading.lms.filenames import make_student_key
from tutor.grading.lms.timestamps import parse_timestamp

_FORMAT_ADVICE = "Give Canvas's gradebook export or Moodle's grading worksheet, as a CSV file."
_CANVAS_ASSIGNMENT = re.compile(r"(.*) \(\d+\)")
# Canvas's importer requires this order, and "Section" as the last of them.
_CANVAS_IDENTITY_TITLES = (
    *("Student", "LastName", "FirstName", "ID"),
    *("SIS User ID", "SIS Login ID", "Integration ID", "Root Account"),
)
_MOODLE_ID = re.compile(r"\D+(\d+)")  # "Participant 123", in any language
_MOODLE_TIME = re.compile(r"-|.{0,40}\d{4}.{0,40}\d[:.h]\d\d.{0,10}")


@dataclass(frozen=True)
class RosterEntry:
    key: str
    id: str
    name: str
    row: SheetRow
    submitted_at: datetime | None = None
    extended_due: datetime | None = None  # an extension that was granted in the LMS


@dataclass(frozen=True)
class GradeChange:
    entry: RosterEntry
    grade: str
    comments: Sequence[str] = ()


class LmsSheet(ABC):
    lms: str
    sheet: Sheet
    roster: list[RosterEntry]
    grade_column: int
    points: float | None

    @abstractmethod
    def encode_upload(self, changes: Sequence[GradeChange]) -> bytes:
        """Return a file to import that changes nothing in the LMS but `changes`."""


def parse_lms_sheet(path: Path, content: bytes, column_title: str | None) -> LmsSheet:
    def is_header(cells: list[str]) -> bool:
        return "id" in cells or sum(map(bool, cells)) > 3

    sheet = Sheet(path, content, is_header, _FORMAT_ADVICE)
    titles = set(map(normalize_text, sheet.titles))
    is_canvas = "id" in titles and titles & {"student", "lastname"}  # German Moodle has "ID" too
    lms_sheet = (CanvasSheet if is_canvas else MoodleSheet)(sheet, column_title)
    if not lms_sheet.roster:
        raise SheetError(f"{path} lists no students. {_FORMAT_ADVICE}")
    return lms_sheet


class CanvasSheet(LmsSheet):
    lms = "canvas"

    def __init__(self, sheet: Sheet, column_title: str | None) -> None:
        self.sheet, self.roster = sheet, []
        id_column = sheet.find_column("ID")
        name_columns = [sheet.find_column(title) for title in ("Student", "LastName", "FirstName")]
        points_row = None
        for row in sheet.rows:
            name = ", ".join(filter(None, (row[column] for column in name_columns)))
            if normalize_text(name) == "points possible":
                points_row = row
            elif match := re.fullmatch(r"0*(\d+)([.,]0+)?", row[id_column]):
                key = make_student_key(self.lms, match[1])
                self.roster.append(RosterEntry(key, match[1], name, row))
            elif row[id_column]:
                raise sheet.make_error(
                    row,
                    f"{row[id_column]!r} is not a Canvas id. A spreadsheet program may have "
                    "changed it: export the gradebook again.",
                )
        self.grade_column = self._find_grade_column(column_title, points_row)
        self.points = _parse_points(sheet, points_row, self.grade_column)

    def encode_upload(self, changes: Sequence[GradeChange]) -> bytes:
        # Canvas takes every cell of the file as the new value, even a blank or outdated one.
        titles = [t for t in _CANVAS_IDENTITY_TITLES if self.sheet.find_column(t) is not None]
        titles.append("Section")
        columns = [self.sheet.find_column(title) for title in titles]
        rows = [[*titles, self.sheet.titles[self.grade_column]]]
        if self.points is not None:
            rows.append(["Points Possible", *[""] * (len(titles) - 1), format_number(self.points)])
        for change in changes:
            cells = [escape_formula(change.entry.row[column]) for column in columns]
            cells[titles.index("ID")] = change.entry.id
            rows.append([*cells, change.grade])
        return format_csv(rows).encode()

    def _find_grade_column(self, title: str | None, points_row: SheetRow | None) -> int:
        sheet = self.sheet
        # A total, such as "Final Score (2026)", has "(read only)" for its points.
        totals = {i for i in range(len(sheet.titles)) if points_row and "(" in points_row[i]}
        assignments = [
            index
            for index, own_title in enumerate(sheet.titles)
            if _CANVAS_ASSIGNMENT.fullmatch(own_title) and index not in totals
        ]
        if title is None and len(assignments) == 1:
            return assignments[0]
        column = _choose_column(sheet, title, assignments)
        identity_columns = {sheet.find_column(t) for t in (*_CANVAS_IDENTITY_TITLES, "Section")}
        if column in identity_columns or column in totals:
            raise SheetError(
                f"{sheet.titles[column]!r} in {sheet.path} is not an assignment's column."
            )
        return column


class MoodleSheet(LmsSheet):
    """Titles may be translated. A column is then found by its position, which Moodle fixes."""

    lms = "moodle"

    def __init__(self, sheet: Sheet, column_title: str | None) -> None:
        self.sheet = sheet
        id_column = sheet.find_column("Identifier") or 0
        name_column = self._find_column("Full name", id_column + 1)
        matches = [(row, _MOODLE_ID.fullmatch(row[id_column])) for row in sheet.rows]
        students = [(row, match[1]) for row, match in matches if match]
        if not students:
            raise SheetError(
                f"{sheet.path} has no students with an ID or Identifier. {_FORMAT_ADVICE}"
            )
        if sheet.find_column("Scale") is not None:
            raise SheetError(
                f"The assignment of {sheet.path} has a scale. Set it to points in Moodle."
            )
        grade_column = sheet.find_column("Grade") if column_title is None else None
        if grade_column is None:
            grade_column = _choose_column(sheet, column_title, [])
        self.grade_column = grade_column
        points_column = self._find_column("Maximum grade", grade_column + 1)
        if grade_column in (id_column, sheet.find_column("Full name"), points_column):
            raise SheetError(
                f"{sheet.titles[grade_column]!r} in {sheet.path} is not the column of grades."
            )
        self.points = _parse_points(sheet, students[0][0], points_column)

        # After the grade come the time of submission, the time of grading and the comments.
        time_columns = [
            column
            for column in range(grade_column + 1, len(sheet.titles))
            if all(_MOODLE_TIME.fullmatch(row[column]) for row, _ in students)
        ]
        time_column = self._find_column(
            "Last modified (submission)", time_columns[0] if len(time_columns) > 1 else None
        )
        is_translated = sheet.find_column("Grade") is None
        has_comments = is_translated and time_columns[-1:] == [len(sheet.titles) - 2]
        self.comment_column = self._find_column(
            "Feedback comments", len(sheet.titles) - 1 if has_comments else None
        )
        self.roster = [
            RosterEntry(
                make_student_key(self.lms, student_id),
                student_id,
                row[name_column],
                row,
                parse_timestamp(row[time_column]),
                self._parse_extended_due(row),
            )
            for row, student_id in students
        ]

    def encode_upload(self, changes: Sequence[GradeChange]) -> bytes:
        rows = [self.sheet.header.cells]
        for change in changes:
            cells = change.entry.row.cells.copy()
            cells += [""] * (len(self.sheet.titles) - len(cells))
            cells[self.grade_column] = change.grade
            if self.comment_column is not None:
                existing = cells[self.comment_column]
                cells[self.comment_column] = _append_comments(existing, change.comments)
            rows.append(cells)
        return self.sheet.encode_rows(rows)

    def _parse_extended_due(self, row: SheetRow) -> datetime | None:
        """The status can end in "- Extension granted until: ...", in any language."""
        statuses = (row[column] for column in range(self.grade_column) if " - " in row[column])
        texts = [status.rpartition(" - ")[2] for status in statuses]
        texts.append(row[self.sheet.find_column("Due date")])  # present if there are overrides
        return max(filter(None, map(parse_timestamp, texts)), default=None)

    def _find_column(self, title: str, default: int | None) -> int | None:
        column = self.sheet.find_column(title)
        return default if column is None else column


def _append_comments(existing: str, comments: Sequence[str]) -> str:
    """Append as HTML the comments that an earlier upload has not added already."""
    paragraphs = {normalize_text(html.unescape(text)) for text in re.split(r"<[^>]*>", existing)}
    added = "".join(
        f"<p>{html.escape(comment)}</p>"
        for comment in comments
        if normalize_text(comment) not in paragraphs
    )
    # ASCII is valid in a sheet of any encoding.
    return existing + added.encode("ascii", "xmlcharrefreplace").decode()


def _choose_column(sheet: Sheet, title: str | None, assignments: list[int]) -> int:
    """Return the column named `title`. Canvas's "(123)" after a title may be omitted."""
    titles = [normalize_text(own_title) for own_title in sheet.titles]
    name = normalize_text(title or "")
    matches = [index for index, own_title in enumerate(titles) if name and own_title == name] or [
        index for index in assignments if _CANVAS_ASSIGNMENT.sub(r"\1", titles[index]) == name
    ]
    if len(matches) == 1:
        return matches[0]
    choices = ", ".join(repr(sheet.titles[i]) for i in matches or assignments or range(len(titles)))
    problem = (
        f"has {len(matches) or 'no'} columns called {title!r}" if title else "has several columns"
    )
    raise SheetError(f"{sheet.path} {problem}. Choose one with --column: {choices}.")


def _parse_points(sheet: Sheet, row: SheetRow | None, column: int | None) -> float | None:
    if row is None or not re.match(r"\d", row[column]):
        return None
    points = parse_number(row[column])
    if points is None:
        raise sheet.make_error(
            row, f"{row[column]!r} is ambiguous as points. Write it like 10 or 7.5."
        )
    return points or None
