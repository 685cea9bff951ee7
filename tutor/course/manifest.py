"""Manifests, which record the cells of one release of a level, and identify a notebook's release.

A notebook carries its manifest in its metadata. The level keeps the manifest of each release in
releases.json, for notebooks that have lost theirs. A manifest holds digests and no source, so
it cannot leak what an earlier release contained.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Any, Literal

from tutor._core.files import write_atomically
from tutor.course.baseline import get_solution_cells, load_baseline
from tutor.course.cells import NotebookCell
from tutor.course.errors import CourseError
from tutor.course.files import read_text
from tutor.course.level import HISTORY_FILE, Level

HISTORY_VERSION = 1
MAX_RECONSTRUCTIONS = 256
_PROVIDED_CELL_ID = re.compile(r"(cell|answer|check|help)-[\w-]+|links")
_NAVIGATION = re.compile(r"---\s+(?:\[(?:\\.|[^\]\\])*\]\([\w-]+\.ipynb\)(?: · )?)+\s*")


@dataclass(frozen=True)
class Manifest:
    cells: Mapping[str, str]  # cell id -> digest
    answers: Mapping[str, str]  # exercise name -> answer name
    # The "built" values of this release's notebooks, if they have version 1 metadata.
    notebook_digests: Sequence[str] = field(default=(), compare=False)

    @property
    def release_id(self) -> str:
        text = json.dumps([self.cells, self.answers], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:8]

    def to_json(self) -> dict[str, Any]:
        digests = {"notebooks": list(self.notebook_digests)} if self.notebook_digests else {}
        return digests | {"cells": dict(self.cells), "answers": dict(self.answers)}


@dataclass(frozen=True)
class Origin:
    """The release that a notebook came from."""

    # "known": `candidates` has it, among any others that fit the notebook equally well.
    # "assumed": the notebook has no metadata and the level no history; it is taken as current.
    # "unknown": the notebook is from another release, and `candidates` is empty.
    certainty: Literal["known", "assumed", "unknown"]
    candidates: Sequence[Manifest]
    release_id: str


def is_navigation_cell(cell: NotebookCell) -> bool:
    """Whether `cell` holds only the links to other levels, which belong to no release."""
    return cell.cell_type == "markdown" and bool(_NAVIGATION.fullmatch(cell.source))


def compute_notebook_digest(sources: Iterable[str]) -> str:
    """Return the "built" value of a notebook's metadata. The hashed text is fixed by version 1."""
    text = json.dumps([[source, []] for source in sources])
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def build_manifest(level: Level) -> Manifest:
    baseline = load_baseline(level)
    answers = {name: exercise.answer for name, exercise in baseline.exercises.items()}
    return Manifest(compute_cell_digests(baseline.cells), answers)


def compute_cell_digests(cells: Iterable[NotebookCell]) -> dict[str, str]:
    return {cell.id: cell.digest for cell in cells if not is_navigation_cell(cell)}


def parse_manifest(data: Any) -> Manifest | None:
    match data:
        case {"cells": dict(cells), "answers": dict(answers)} if all(
            isinstance(value, str) for value in (*cells.values(), *answers.values())
        ):
            digests = data.get("notebooks")
            return Manifest(cells, answers, digests if isinstance(digests, list) else ())
    return None


def read_history(level: Level) -> list[Manifest]:
    path = level.directory / HISTORY_FILE
    try:
        data = json.loads(read_text(path)) if path.exists() else {"releases": []}
        return [manifest for item in data["releases"] if (manifest := parse_manifest(item))]
    except ValueError, LookupError, TypeError:
        raise CourseError(f"{path} is damaged. Restore it from a copy, or delete it.") from None


def add_to_history(level: Level, manifest: Manifest) -> None:
    releases = [item.to_json() for item in read_history(level)]
    if manifest.to_json() not in releases:
        history = {"version": HISTORY_VERSION, "releases": [*releases, manifest.to_json()]}
        text = json.dumps(history, indent=1)
        write_atomically(level.directory / HISTORY_FILE, f"{text}\n".encode())


def identify_origin(level: Level, cells: Sequence[NotebookCell], metadata: Any) -> Origin:
    """Find the release of a notebook. `metadata` is its "tutor" metadata, and is not trusted."""
    if manifest := parse_manifest(metadata):
        return Origin("known", [manifest], manifest.release_id)
    current, history = build_manifest(level), read_history(level)
    match metadata:
        case {"built": str(built)} if re.fullmatch(r"[0-9a-f]{16}", built):
            recorded = (item for item in history if built in item.notebook_digests)
            manifest = next(recorded, None) or _reconstruct_manifest(level, cells, built)
            if manifest is None:
                return Origin("unknown", [], built[:8])
            return Origin("known", [manifest], manifest.release_id)
    if not history:
        return Origin("assumed", [current], current.release_id)
    digests = {cell.digest for cell in cells}
    scored = [(len(digests & {*item.cells.values()}), item) for item in [*history, current]]
    best_score = max(score for score, _ in scored)
    candidates = [item for score, item in scored if score == best_score]
    return Origin("known", candidates, candidates[0].release_id)


def _reconstruct_manifest(
    level: Level, cells: Sequence[NotebookCell], built: str
) -> Manifest | None:
    """Find the original cells of a notebook whose metadata has only the digest `built`."""
    for originals in islice(_generate_candidate_originals(level, cells), MAX_RECONSTRUCTIONS):
        if compute_notebook_digest(cell.source for cell in originals) == built:
            current, digests = build_manifest(level), compute_cell_digests(originals)
            for cell in get_solution_cells(level):
                if digests.get(cell.id) == cell.digest:  # `--solutions` put it there, no starter
                    digests[cell.id] = current.cells[cell.id]
            return Manifest(digests, current.answers)
    return None


def _generate_candidate_originals(
    level: Level, cells: Sequence[NotebookCell]
) -> Iterator[Sequence[NotebookCell]]:
    """Yield the current release, then `cells` with each subset of their edits reverted to it."""
    current = load_baseline(level).cells
    yield [*current, *filter(is_navigation_cell, cells)]
    current_by_id = {cell.id: cell for cell in current}
    provided = [cell for cell in cells if _PROVIDED_CELL_ID.fullmatch(cell.id)]
    yield provided
    alternatives = []
    for cell in provided:
        reverted = current_by_id.get(cell.id, cell)
        if reverted.source == cell.source or cell.id.startswith("cell-"):
            alternatives.append([cell])
        else:
            alternatives.append([reverted, cell] if cell.id.startswith("answer-") else [reverted])
    yield from product(*alternatives)
