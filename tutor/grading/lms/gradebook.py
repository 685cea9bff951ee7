"""The gradebook upload: which students get a grade, and why the others do not."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tutor.grading.lms.csv_file import SheetError, format_number, normalize_text, parse_number
from tutor.grading.lms.formats import GradeChange, MoodleSheet, RosterEntry, parse_lms_sheet
from tutor.grading.results import LevelResult

_MOODLE_ADVICE = (
    "Moodle skips each row that was graded after the worksheet was downloaded. Upload "
    "gradebook.csv before feedback.zip. For a second upload, download the worksheet again and "
    "pass it to --gradebook."
)


@dataclass(frozen=True)
class GradebookOptions:
    path: Path
    column: str | None = None  # required if the sheet has several assignments
    levels: tuple[str, ...] = ()  # required if several levels were submitted
    points: float | None = None  # required if the sheet does not state them


class Gradebook:
    """A parsed sheet. It is created before grading, so that an error in it costs no time."""

    def __init__(self, options: GradebookOptions, content: bytes) -> None:
        self.options = options
        self.content = content
        self._sheet = parse_lms_sheet(options.path, content, options.column)
        self._points = _resolve_points(options, self._sheet.points)
        self._exceptions: defaultdict[str, list[str]] = defaultdict(list)
        self.roster = self._sheet.roster

    def build_upload(
        self,
        results: Sequence[LevelResult],
        max_scores: Mapping[str, float],
        comments: Mapping[str, Sequence[str]],
    ) -> tuple[bytes, list[str]]:
        """Return the upload, and notices that list each student who does not get just their score.

        `max_scores` has the levels that count, by slug. `comments` is by student key.
        """
        if not sum(max_scores.values()):
            raise SheetError(
                f"No points can be earned in {', '.join(max_scores)}. Choose with --level."
            )
        self._exceptions.clear()
        results_by_key = defaultdict(list)
        for result in results:
            results_by_key[result.key].append(result)
        changes = []
        for entry in self.roster:
            grade = self._compute_grade(entry, results_by_key.get(entry.key, []), max_scores)
            if grade is not None:
                changes.append(GradeChange(entry, grade, comments.get(entry.key, ())))
        roster_keys = {entry.key for entry in self.roster}
        for key, own_results in results_by_key.items():
            if key not in roster_keys and any(r.level in ("", *max_scores) for r in own_results):
                label = f"{own_results[0].student} ({own_results[0].student_id or 'no id'})"
                self._exceptions[f"not in this {self._sheet.lms.title()} sheet"].append(label)
        advice = self._check_moodle_upload(changes)
        if any(r.key.startswith("file:") and r.level in max_scores for r in results):
            advice.append("To give a plain file to its student, grade it with --student ID.")
        summary = (
            f"Gradebook: {len(changes)} of {len(self.roster)} students have a grade in "
            f"{self._sheet.sheet.titles[self._sheet.grade_column]!r}, for {', '.join(max_scores)}, "
            f"out of {format_number(self._points)}."
        )
        notices = [f"Gradebook, {why}: {'; '.join(who)}." for why, who in self._exceptions.items()]
        return self._sheet.encode_upload(changes), [summary, *notices, *advice]

    def _compute_grade(
        self, entry: RosterEntry, results: list[LevelResult], max_scores: Mapping[str, float]
    ) -> str | None:
        if reason := self._find_reason_to_skip(entry, results, max_scores):
            self._add_exception(f"{reason}, so left unchanged", entry)
            return None
        by_level = {result.level: result for result in results if result.level in max_scores}
        excused = {level for level, result in by_level.items() if result.status == "excused"}
        max_total = sum(
            (by_level[level].max_score or 0) if level in by_level else max_score
            for level, max_score in max_scores.items()
            if level not in excused
        )
        if not max_total:
            if self._sheet.lms == "canvas":
                return "EX"
            self._add_exception("excused, which a worksheet cannot say, so left unchanged", entry)
            return None
        for level in max_scores:
            if level not in by_level:
                self._add_exception(f"did not submit {level}, which counts as 0", entry)
        total = sum(result.score or 0 for result in by_level.values())
        grade = round(total / max_total * self._points, 2)
        if self._sheet.lms == "moodle" and grade > self._points:
            why = "Moodle skips a grade above the maximum, so capped"
            self._add_exception(why, entry, f" from {format_number(grade)}")
            grade = self._points
        previous = entry.row[self._sheet.grade_column]
        if previous and parse_number(previous) != grade:
            change = f" {previous} -> {format_number(grade)}"
            self._add_exception("an earlier grade is replaced", entry, change)
        # Both systems accept a decimal point in every language, but not a decimal comma.
        return format_number(grade)

    def _find_reason_to_skip(
        self, entry: RosterEntry, results: list[LevelResult], max_scores: Mapping[str, float]
    ) -> str | None:
        counted = [result for result in results if result.level in max_scores]
        if not results:
            return "submitted nothing that matches their id"
        if not self._is_same_student(entry, results[0]):
            return f"named {results[0].student} in the download"
        if normalize_text(entry.row[self._sheet.grade_column]) in ("ex", "n/a"):
            return "excused or not assigned"
        if any(result.status == "needs review" for result in counted):
            return "needs review"
        # A file of no known level may be the level that is missing.
        may_be_missing_level = len(counted) < len(max_scores) and not all(r.level for r in results)
        if may_be_missing_level or any(r.score is None and r.status != "excused" for r in counted):
            return "could not be graded"
        return None if counted else "submitted another level"

    def _is_same_student(self, entry: RosterEntry, result: LevelResult) -> bool:
        """Moodle names a group's directory with the group's id, which can equal a participant's."""
        if self._sheet.lms != "moodle":
            return True
        return bool(_split_name(result.student) & _split_name(f"{entry.name} {entry.row[0]}"))

    def _check_moodle_upload(self, changes: list[GradeChange]) -> list[str]:
        if not isinstance(self._sheet, MoodleSheet):
            return []
        for change in changes:
            if change.grade == "0":
                why = "some Moodle versions skip a 0, so check these after the upload"
                self._add_exception(why, change.entry)
            if change.comments and self._sheet.comment_column is None:
                why = "the sheet has no feedback column, so comments are only on the feedback page"
                self._add_exception(why, change.entry)
        return [_MOODLE_ADVICE]

    def _add_exception(self, reason: str, entry: RosterEntry, detail: str = "") -> None:
        self._exceptions[reason].append(f"{entry.name} ({entry.id}){detail}")


def _resolve_points(options: GradebookOptions, sheet_points: float | None) -> float:
    points = sheet_points if options.points is None else options.points
    if points is None:
        raise SheetError(f"{options.path} does not state the column's points. Give --points.")
    if not 0 < points < math.inf:
        raise SheetError(f"--points must be above 0, not {points}.")
    if sheet_points not in (None, points):
        raise SheetError(
            f"{options.path} says the column is worth {format_number(sheet_points)} points, not "
            f"{format_number(points)}. Omit --points, or change the assignment in the LMS."
        )
    return points


def _split_name(name: str) -> set[str]:
    """Return the words of `name`, also without non-ASCII letters, which a resave may corrupt."""
    text = normalize_text(name)
    return {*re.sub(r"[^\w ]|\d", "", text).split(), *re.sub(r"[^a-z ]", "", text).split()}
