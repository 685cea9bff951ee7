"""Brings a student's notebook up to date with a level's current release.

The grader and `tutor start` both use this. Provided cells that are missing are restored, and
those that the student left unchanged are updated. No cell that the student wrote or edited is
removed or changed, and an inserted cell never overrides the student's definitions.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tutor.course.cells import NotebookCell, describe_cell
from tutor.course.distribution.matching import (
    MIN_SIMILARITY,
    NOTE_ID_PREFIX,
    CellEntry,
    CellMatcher,
)
from tutor.course.level import Level

ChangeKind = Literal["restored", "added", "updated", "removed", "renamed", "conflict"]


@dataclass(frozen=True)
class ReconciledCell(NotebookCell):
    index: int | None = None  # in the student's notebook; None for an inserted cell
    is_provided: bool = False  # it holds no work of the student's


@dataclass(frozen=True)
class CellChange:
    kind: ChangeKind
    cell_type: str
    description: str
    exercise: str | None = None


@dataclass(frozen=True)
class Reconciliation:
    cells: Sequence[ReconciledCell]
    changes: Sequence[CellChange]
    is_current: bool  # the notebook came from the current release
    answer_cells: Mapping[str, Sequence[ReconciledCell]]  # what the student wrote, by exercise
    uncertainties: Mapping[str, str]  # by exercise

    def get_uncertainty(self, exercise_name: str) -> str | None:
        """Return why a changed release may have cost points on this exercise, if it may."""
        return self.uncertainties.get(exercise_name)


def reconcile_notebook(
    level: Level, cells: Sequence[NotebookCell], metadata: Any
) -> Reconciliation:
    """Merge `cells` with the current release. `metadata` is the notebook's "tutor" metadata."""
    return _Merge(level, cells, metadata).run()


class _Merge(CellMatcher):
    """Edits the matched entries until they include the current release."""

    def __init__(self, level: Level, cells: Sequence[NotebookCell], metadata: Any) -> None:
        super().__init__(level, cells, metadata)
        self.changes: list[CellChange] = []
        self.uncertainties: dict[str, str] = {}

    def run(self) -> Reconciliation:
        if self.targets:  # a baseline in format version 1 has no cells
            self._apply_release()
            self._remove_outdated_cells()
            self._alias_renamed_answers()
        cells = self._build_cells()
        is_current = all(manifest == self.current for manifest in self.origin.candidates)
        return Reconciliation(
            list(cells.values()),
            self.changes,
            not self.targets or (is_current and self.origin.certainty != "unknown"),
            {
                name: tuple(cells[entry] for entry in entries)
                for name, entries in self.answers.items()
            },
            self.uncertainties,
        )

    def _apply_release(self) -> None:
        if self.origin.certainty == "unknown":
            self._add_uncertainty(None, "its cells cannot be compared with the current ones")
        previous: CellEntry | None = None
        for target in self.targets:
            name, entry = self.exercises_by_cell_id.get(target.cell.id), self.matches.get(target)
            is_changed = not self._is_in_origin(target)
            if name and any(name not in it.answers for it in self.origin.candidates):
                self._add_uncertainty(name, f"it has no exercise {name!r}")
            elif name and is_changed and self.answers[name]:
                self._report_changed_starter(target, name, self.answers[name][0])
            elif not name:
                self._report_edited_cell(target, entry, is_changed)

            if entry and entry.role == "outdated":
                entry = self._update_cell(target, entry)
            elif entry is None or self._needs_provided_cell(target, entry, is_changed):
                inserted = self._insert_cell(target, previous, entry, is_changed)
                previous = self.anchors.get(target) or inserted or previous
                continue
            if target in self.anchors:
                previous = entry

    def _is_in_origin(self, target: CellEntry) -> bool:
        """Whether the notebook's own release had this very cell."""
        if self.origin.certainty == "unknown":
            return target in self.matches and self.matches[target].role == "provided"
        return all(target.digest in it.cells.values() for it in self.origin.candidates)

    def _needs_provided_cell(self, target: CellEntry, entry: CellEntry, is_changed: bool) -> bool:
        """Whether the student's edited `entry` cannot stand in for `target`."""
        if entry.role == "provided" or entry.exercise in self.exercises:
            return False
        if target.cell.cell_type != "code":
            return is_changed
        is_overwritten = target.measure_similarity(entry) < MIN_SIMILARITY
        is_moved = target not in self.anchors
        return is_changed or is_overwritten or is_moved or not target.names <= entry.names

    def _update_cell(self, target: CellEntry, entry: CellEntry) -> CellEntry:
        """Put `target` after `entry` and after each copy of it. They are removed later."""
        replacements = [CellEntry(target.cell, "provided") for _ in entry.copies]
        for copy, replacement in zip(entry.copies, replacements, strict=True):
            self.entries.insert(self.entries.index(copy) + 1, replacement)
        self.matches[target] = replacements[0]
        self._add_change("updated", target, "was updated")
        entry.copies.clear()
        return replacements[0]

    def _insert_cell(
        self, target: CellEntry, previous: CellEntry | None, edited: CellEntry | None, is_new: bool
    ) -> CellEntry | None:
        """Insert `target` after `previous`. Return it unless it had to go elsewhere."""
        position = self.entries.index(previous) + 1 if previous else 0
        # The lesson may reuse a name, and then redefining it overrides nothing of the student's.
        names = target.names.difference(
            *(it.names for it in self.targets[: self.targets.index(target)])
        )
        if name := self.exercises_by_cell_id.get(target.cell.id):
            names |= target.names & {self.exercises[name].answer}
        overridden = [
            entry
            for entry in self.entries[:position]
            if entry is edited or (entry.role == "student" and entry.names & names)
        ]
        if overridden:
            if not is_new and target.names <= set().union(*(it.names for it in overridden)):
                return None  # it was merged into another cell
            position = self.entries.index(overridden[0])
        inserted = self.matches[target] = CellEntry(target.cell, "provided")
        self.entries.insert(position, inserted)
        if not is_new:
            self._add_change("restored", target, "was missing, and was restored")
        elif edited is None:
            self._add_change("added", target, "is new")
        return None if overridden else inserted

    def _report_edited_cell(
        self, target: CellEntry, entry: CellEntry | None, is_changed: bool
    ) -> None:
        """Report a provided cell that both the student and the release may have changed."""
        is_edited = entry is not None and entry.role == "student"
        is_code = target.cell.cell_type == "code"
        if is_changed and is_code and not is_edited:  # the student may have edited a copy
            is_edited = any(
                it.role == "student"
                and not it.exercise
                and target.measure_similarity(it) >= MIN_SIMILARITY
                for it in self.entries
            )
        cell_text = describe_cell(target.cell.source)
        if is_edited and is_changed:
            self._add_change("conflict", target, "has a new version. Yours is kept as well")
            if is_code:
                self._add_uncertainty(None, f"{cell_text} has changed in both")
        elif is_edited and is_code and self.origin.certainty == "assumed" and target.names:
            self.uncertainties |= dict.fromkeys(
                self.exercises,
                f"The notebook does not name its release, and {cell_text} differs from release "
                f"{self.current.release_id}.",
            )

    def _report_changed_starter(self, target: CellEntry, name: str, answer: CellEntry) -> None:
        if self.exercises[name].kind == "written" and target.cell.cell_type != "code":
            return
        self._add_uncertainty(name, f"the starter of {name!r} has changed")
        verb = "may have" if self.origin.certainty == "unknown" else "has"
        text = f"The starter of {name!r} {verb} changed. Your answer is kept."
        self.changes.append(CellChange("conflict", "code", text, name))
        note = f"**{text}** The new starter is:\n\n````python\n{target.cell.source}\n````"
        cell = NotebookCell("markdown", note, f"{NOTE_ID_PREFIX}{target.digest}")
        self.entries.insert(self.entries.index(answer), CellEntry(cell, "ignored"))

    def _remove_outdated_cells(self) -> None:
        """Remove them, except one that defines a name that the student's code still uses."""
        if not (outdated := [entry for entry in self.entries if entry.role == "outdated"]):
            return
        kept = [it for it in self.entries if it.role != "outdated" and it.cell.cell_type == "code"]
        used_names = set().union(*(entry.words for entry in kept if entry.role == "student"))
        undefined_names = used_names.difference(*(entry.names for entry in kept))
        for entry in reversed(outdated):  # a kept cell may in turn use an earlier one
            if entry.names & undefined_names:
                undefined_names |= entry.words.difference(*(it.names for it in kept))
                continue
            self.entries.remove(entry)
            if entry.copies:
                self._add_change("removed", entry, "was removed")

    def _alias_renamed_answers(self) -> None:
        for name, exercise in self.exercises.items():
            old_names = {it.answers.get(name) for it in self.origin.candidates} - {exercise.answer}
            for entry in [it for it in self.entries if it.role == "student"]:
                for old_name in (
                    old_names & entry.names if exercise.answer not in entry.names else ()
                ):
                    text = f"The answer to {name!r} is now named `{exercise.answer}`."
                    source = (
                        f"# {text} Run this after the cell above.\n{exercise.answer} = {old_name}"
                    )
                    alias = CellEntry(NotebookCell("code", source), "ignored")
                    self.entries.insert(self.entries.index(entry) + 1, alias)
                    self.changes.append(CellChange("renamed", "code", text, name))

    def _build_cells(self) -> dict[CellEntry, ReconciledCell]:
        """Give each matched cell the id that the current manifest has, and the rest unique ids."""
        ids = {entry: target.cell.id for target, entry in self.matches.items()}
        used_ids = set(self.current.cells)
        cells = {}
        for position, entry in enumerate(self.entries):
            cell, cell_id = entry.cell, ids.get(entry)
            if cell_id is None:
                cell_id = cell.id if re.fullmatch(r"[\w-]{1,64}", cell.id, re.ASCII) else ""
                while not cell_id or cell_id in used_ids:
                    cell_id, position = f"own-{position}", position + len(self.entries)
                used_ids.add(cell_id)
            cells[entry] = ReconciledCell(
                cell.cell_type,
                cell.source,
                cell_id,
                cell.attachments,
                entry.index,
                is_provided=entry.role == "provided",
            )
        return cells

    def _add_change(self, kind: ChangeKind, entry: CellEntry, predicate: str) -> None:
        description = f"T{describe_cell(entry.cell.source)[1:]} {predicate}."
        exercise = self.exercises_by_cell_id.get(entry.cell.id)
        self.changes.append(CellChange(kind, entry.cell.cell_type, description, exercise))

    def _add_uncertainty(self, exercise_name: str | None, reason: str) -> None:
        """Record `reason` for one exercise, or for all if `exercise_name` is None."""
        text = (
            f"The notebook is from release {self.origin.release_id}, not the current "
            f"{self.current.release_id}, and {reason}."
        )
        for name in [exercise_name] if exercise_name else self.exercises:
            self.uncertainties.setdefault(name, text)
