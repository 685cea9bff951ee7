"""Matches the cells of a student's notebook with those of a level's current release.

A *target* is a cell of the current release, and an *entry* is a cell of the notebook. Matching
relies on content first, because ids and metadata may have been lost.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any, Literal

from tutor.course.baseline import load_baseline
from tutor.course.cells import NotebookCell, get_answer_cell_id
from tutor.course.level import Level
from tutor.course.manifest import build_manifest, identify_origin, is_navigation_cell
from tutor.course.markers import find_exercise_name
from tutor.course.source_names import find_defined_names

MIN_SIMILARITY = 0.5
NOTE_ID_PREFIX = "release-note-"  # of a cell that an earlier update added


@dataclass(eq=False)
class CellEntry:
    """A cell, with what is known about its origin."""

    cell: NotebookCell
    # "outdated": an unchanged cell of the notebook's release that the current release lacks.
    role: Literal["provided", "outdated", "student", "ignored"]
    index: int | None = None
    copies: list[CellEntry] = field(default_factory=list)  # of an outdated cell, itself included

    @cached_property
    def digest(self) -> str:
        return self.cell.digest

    @cached_property
    def names(self) -> set[str]:
        return find_defined_names(self.cell.source) if self.cell.cell_type == "code" else set()

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.cell.source))

    @cached_property
    def exercise(self) -> str | None:
        """The exercise that this is the answer cell of, by its marker or else its id."""
        prefix, _, name = self.cell.id.partition("-")
        return find_exercise_name(self.cell.source) or (name if prefix == "answer" else None)

    def measure_similarity(self, other: CellEntry) -> float:
        if self.cell.cell_type != other.cell.cell_type:
            return 0
        shared = len(self.words & other.words) / max(1, len(self.words | other.words))
        return shared + (0.25 if self.names & other.names else 0)


class CellMatcher:
    def __init__(self, level: Level, cells: Sequence[NotebookCell], metadata: Any) -> None:
        baseline = load_baseline(level)
        self.exercises = baseline.exercises
        self.current = build_manifest(level)
        self.origin = identify_origin(level, cells, metadata)
        self.targets = [CellEntry(cell, "provided") for cell in baseline.cells]
        self.exercises_by_cell_id = {get_answer_cell_id(name): name for name in self.exercises}
        self.entries = [CellEntry(cell, "student", index) for index, cell in enumerate(cells)]
        self.matches: dict[CellEntry, CellEntry] = {}  # each target's cell in the notebook
        self._classify_entries()
        self._match_changed_cells()
        self.anchors = self._find_anchors()
        self.answers = {name: self._find_answer(name) for name in self.exercises}

    def _classify_entries(self) -> None:
        """Set each entry's role, and match the cells that equal a target."""
        targets_by_content: dict[tuple[str, str], list[CellEntry]] = {}
        for target in self.targets:
            targets_by_content.setdefault((target.cell.cell_type, target.digest), []).append(target)
        old_digests = {digest for it in self.origin.candidates for digest in it.cells.values()}
        first_outdated: dict[str, CellEntry] = {}
        for entry in self.entries:
            cell = entry.cell
            if equal_targets := targets_by_content.get((cell.cell_type, entry.digest)):
                entry.role = "provided"
                unmatched = [target for target in equal_targets if target not in self.matches]
                unmatched.sort(key=lambda target: target.cell.id != cell.id)
                self.matches.update(dict.fromkeys(unmatched[:1], entry))
            elif entry.digest in old_digests:
                entry.role = "outdated"
                first_outdated.setdefault(entry.digest, entry).copies.append(entry)
            elif (
                not cell.source.strip()
                or is_navigation_cell(cell)
                or cell.id.startswith(NOTE_ID_PREFIX)
            ):
                entry.role = "ignored"

    def _match_changed_cells(self) -> None:
        """Match each remaining target with the cell that the release or the student changed."""
        pairs = [
            (score, target, entry)
            for target in self.targets
            if target not in self.matches
            for entry in self.entries
            if entry.role == "student" or entry.copies
            if (score := self._score_match(target, entry)) >= MIN_SIMILARITY
        ]
        matched_entries = set()
        for _, target, entry in sorted(pairs, key=lambda pair: -pair[0]):
            if target not in self.matches and entry not in matched_entries:
                self.matches[target] = entry
                matched_entries.add(entry)

    def _score_match(self, target: CellEntry, entry: CellEntry) -> float:
        """Return the similarity of the two, or more if a marker or an id links them."""
        name = self.exercises_by_cell_id.get(target.cell.id)
        is_outdated = entry.role == "outdated"
        if entry.exercise and entry.exercise in self.exercises:
            is_same_type = entry.cell.cell_type == target.cell.cell_type
            is_usable = is_same_type or self.exercises[entry.exercise].kind == "written"
            return 4 + is_outdated if entry.exercise == name and is_usable else 0
        similarity = target.measure_similarity(entry)
        if entry.cell.cell_type != target.cell.cell_type:
            return 0
        if is_outdated:
            return similarity + 0.25 + 0.25 * (entry.cell.id == target.cell.id)
        if any(it.cells.get(entry.cell.id) == target.digest for it in self.origin.candidates):
            return 3
        return similarity

    def _find_anchors(self) -> dict[CellEntry, CellEntry]:
        """Return the matches that are in the release's order. A moved cell is not among them."""
        targets_by_entry = {entry: target for target, entry in self.matches.items()}
        ordered = [targets_by_entry[entry] for entry in self.entries if entry in targets_by_entry]
        blocks = SequenceMatcher(None, self.targets, ordered, autojunk=False).get_matching_blocks()
        return {
            target: self.matches[target]
            for start, _, size in blocks
            for target in self.targets[start : start + size]
        }

    def _find_answer(self, name: str) -> list[CellEntry]:
        """Return the cells that the student wrote for the exercise `name`."""
        anchors = self.anchors
        exercise = self.exercises[name]
        target = next((it for it in self.targets if it.cell.id == get_answer_cell_id(name)), None)
        own = [entry for entry in self.entries if entry.role == "student"]
        marked = {entry for entry in own if entry.exercise == name}
        if target is None or exercise.kind != "written":
            old_names = (manifest.answers.get(name) for manifest in self.origin.candidates)
            answer_names = {exercise.answer, *old_names}
            return [it for it in own if it in marked or not answer_names.isdisjoint(it.names)]

        # A written answer may continue in new cells, or be typed into the prompt above it.
        target_index = self.targets.index(target)
        before = [anchors[it].index or 0 for it in self.targets[:target_index] if it in anchors]
        after = [anchors[it].index or 0 for it in self.targets[target_index + 1 :] if it in anchors]
        nearby = self.entries[max(before, default=0) : min(after, default=len(self.entries))]
        unmarked = [entry for entry in own if entry.exercise not in self.exercises]
        found = marked | {*nearby} & {*unmarked} | {self.matches.get(target)}
        if answer := [entry for entry in own if entry in found]:
            return answer
        # It may be anywhere else, and a person must see it before it scores 0.
        return [entry for entry in unmarked if entry.cell.cell_type == target.cell.cell_type]
