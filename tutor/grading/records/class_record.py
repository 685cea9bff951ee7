"""One results directory's students, results and rules, combined into final results."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tutor.course.level import Level
from tutor.grading.lms.gradebook import Gradebook, GradebookOptions
from tutor.grading.records.database import Database, compute_digest, decode_json, encode_json
from tutor.grading.records.deadlines import Deadline, parse_deadline
from tutor.grading.records.final_scores import FinalResult, ScoringRules, compute_final_result
from tutor.grading.records.levels import LevelSummaries, LevelSummary
from tutor.grading.records.override_files import read_override_files, remember_override_files
from tutor.grading.records.overrides import Override, Overrides
from tutor.grading.records.result_store import ResultStore, StoredResult, Student, WorksheetTimes
from tutor.grading.records.review_store import ReviewStore
from tutor.grading.records.student_index import StudentIndex
from tutor.grading.results import LevelResult


@dataclass(frozen=True)
class Comment:
    level: str  # "" for a comment on all of the student's work
    exercise: str  # "" for the whole level
    text: str
    is_rubric_item: bool = False  # its points can change, so it stays out of an LMS's comments


@dataclass(frozen=True)
class StudentRecord:
    student: Student
    results: tuple[FinalResult, ...]  # in the order of the course; files of no level come last
    comments: tuple[Comment, ...]


class ClassRecord:
    def __init__(self, database: Database, course_levels: Sequence[Level] = ()) -> None:
        self.database = database
        self.results = ResultStore(database)
        self.reviews = ReviewStore(database)
        self._saved_levels = self.results.load_levels()
        self.levels = LevelSummaries(self._saved_levels.copy(), list(course_levels))
        self.overrides = Overrides(StudentIndex([]), self.levels)
        self.notices: list[str] = []

    def save_loaded_levels(self) -> None:
        """Store the course's levels that have been read and have changed."""
        for slug, level in self.levels.loaded.items():
            saved = self._saved_levels.get(slug)
            if level == saved:
                continue
            with self.database.open_transaction():
                # An edit of level.toml is newer than the options of an earlier run.
                old = _parse_level_deadline(saved) if saved else Deadline()
                deadline = self.load_deadline(slug).apply_edit(old, _parse_level_deadline(level))
                self.database.set_setting(f"deadline:{slug}", encode_json(deadline))
                self.results.save_level(level)
                self.reviews.import_rubrics(level)
            self._saved_levels[slug] = level

    def load_deadline(self, slug: str) -> Deadline:
        return decode_json(Deadline, self.database.get_setting(f"deadline:{slug}") or b"{}")

    def save_deadline(self, slug: str, deadline: Deadline) -> None:
        merged = self.load_deadline(slug).merge(deadline)
        self.database.set_setting(f"deadline:{slug}", encode_json(merged))

    def list_common_levels(self, result_counts: Counter[str]) -> list[str]:
        """Return the levels with at least half as many results as the most frequent one."""
        top_count = max((result_counts[slug] for slug in self.levels), default=0)
        return [slug for slug in self.levels if 0 < top_count <= 2 * result_counts[slug]]

    def load_assignments(self) -> list[list[str]]:
        """Return the groups of levels that were submitted together, the last graded at the end."""
        return decode_json(list[list[str]], self.database.get_setting("assignments") or b"[]")

    def save_assignment(self, levels: list[str]) -> None:
        others = [[s for s in other if s not in levels] for other in self.load_assignments()]
        self.database.set_setting("assignments", encode_json([*filter(None, [*others, levels])]))

    def load_gradebooks(self) -> list[Gradebook]:
        """Return the sheet of each assignment that has one, the last graded at the end."""
        gradebooks = []
        for assignment in self.load_assignments():
            name = f"gradebook:{','.join(sorted(assignment))}"
            if options := self.database.get_setting(f"{name}:options"):
                content = self.database.get_setting(f"{name}:content") or b""
                gradebooks.append(Gradebook(decode_json(GradebookOptions, options), content))
        return gradebooks

    def save_gradebook(
        self,
        gradebook: Gradebook,
        levels: Sequence[str],
        first_results: Collection[tuple[str, str]] = (),
    ) -> None:
        """Store the sheet, so that each later change reaches its upload.

        `first_results` has the key and level of each result that is newer than any stored time.
        """
        options = replace(gradebook.options, levels=tuple(levels))
        name = f"gradebook:{','.join(sorted(levels))}"
        with self.database.open_transaction():
            self.save_assignment(list(levels))
            self.database.set_setting(f"{name}:options", encode_json(options))
            self.database.set_setting(f"{name}:content", gradebook.content)
            for entry in gradebook.roster:
                if entry.submitted_at:
                    times = WorksheetTimes(entry.submitted_at, entry.extended_due)
                    for level in levels:
                        is_first = (entry.key, level) in first_results
                        self.results.update_worksheet_times(entry.key, level, times, is_first)

    def find_student(
        self, name: str, level: str, gradebook: Gradebook | None, excluded_keys: Collection[str]
    ) -> Student | None:
        """Find a student by name or id. One who is only in a gradebook is added."""
        students, index = self._index_students(gradebook, excluded_keys)
        key = index.find_key(name, level)
        if key is None:
            return None
        self.results.add_students({key: students[key]})
        return self.results.find_student(key)

    def load_overrides(
        self, gradebook: Gradebook | None = None, new_path: Path | None = None
    ) -> None:
        """Parse every overrides file. They may name students who are only in a gradebook."""
        students, index = self._index_students(gradebook)
        contents, self.notices = read_override_files(self.database, new_path)
        overrides = Overrides(index, self.levels)
        for path, content in contents.items():
            overrides.add_file(path, content)
        self.overrides = overrides
        self.notices += overrides.notices
        with self.database.open_transaction():
            remember_override_files(self.database, contents)
            self.save_loaded_levels()
            self.results.add_students({key: students[key] for key in overrides.by_key})
            self._record_override_bases()

    def compute_student_record(self, student: Student) -> StudentRecord:
        overrides = self.overrides.by_key.get(student.key, [])
        stored_results = self.results.load_results(student.key)
        stored_levels = {stored.result.level for stored in stored_results}
        # A total or an excusal needs no submission.
        for level in {o.level for o in overrides if o.is_excused or (o.score and not o.exercise)}:
            if level not in stored_levels:
                result = LevelResult(student.key, student.name, "", level, "graded")
                stored_results.append(StoredResult(replace(result, student_id=student.student_id)))
        order = {slug: index for index, slug in enumerate(self.levels)}
        stored_results.sort(key=lambda stored: order.get(stored.result.level, len(order)))
        comments = [Comment(o.level, o.exercise, o.comment) for o in overrides if o.comment]
        results = []
        for stored in stored_results:
            if not stored.result.level:
                results.append(FinalResult(stored.result, stored))
                continue
            rules = self._load_rules(student.key, stored.result.level, overrides)
            results.append(compute_final_result(stored, rules))
            comments += _list_review_comments(rules)
        return StudentRecord(student, tuple(results), tuple(comments))

    def _index_students(
        self, new_gradebook: Gradebook | None, excluded_keys: Collection[str] = ()
    ) -> tuple[dict[str, tuple[str, str]], StudentIndex]:
        """Return the name and id of each known student by key, and an index of them."""
        stored = [s for s in self.results.load_students() if s.key not in excluded_keys]
        students = {student.key: (student.name, student.student_id) for student in stored}
        names = [(key, name) for key, own_names in students.items() for name in own_names]
        keys_by_level = defaultdict(set)
        for key, level, name in self.results.list_result_owners():
            if key in students:
                names.append((key, name))
                keys_by_level[level].add(key)
        keys_by_level.pop("", None)
        # A plain file named after a student is not a namesake of that student's roster entry.
        plain_names = {student.name for student in stored if not student.student_id}
        for gradebook in filter(None, [*self.load_gradebooks(), new_gradebook]):
            roster = [entry for entry in gradebook.roster if entry.name not in plain_names]
            for entry in roster:
                names += [(entry.key, entry.name), (entry.key, entry.id)]
                students.setdefault(entry.key, (entry.name, entry.id))
            for level in gradebook.options.levels:
                keys_by_level[level].update(entry.key for entry in roster)
        return students, StudentIndex(names, keys_by_level)

    def _load_rules(self, key: str, level: str, overrides: list[Override]) -> ScoringRules:
        reviews = self.reviews.load_reviews(key, level)
        return ScoringRules(
            self.levels[level],
            self.load_deadline(level),
            self.results.find_worksheet_times(key, level),
            self.results.load_origin(key, level).review_reason,
            [override for override in overrides if override.level == level],
            reviews,
            {exercise: self.reviews.load_items(level, exercise) for exercise in reviews},
            self.reviews.find_confirmation(key, level),
            partial(self._get_override_basis, key),
        )

    def _record_override_bases(self) -> None:
        """Tie each new override to the stored result, which is what the instructor last saw."""
        identities = set()
        for key, overrides in self.overrides.by_key.items():
            stored_results = {s.result.level: s for s in self.results.load_results(key)}
            for override in overrides:
                identities.add(_identify_override(key, override))
                if override.score and (stored := stored_results.get(override.level)):
                    max_scores: Mapping[str, float | None] = {
                        "": stored.result.max_score,
                        **{e.exercise: e.max_score for e in stored.result.exercises},
                    }
                    if max_score := max_scores.get(override.exercise):
                        digest = stored.get_answer_digest(override.exercise)
                        self._get_override_basis(key, override, max_score, digest)
        for (identity,) in self.database.query("SELECT identity FROM override_bases"):
            if identity not in identities:
                self.database.query("DELETE FROM override_bases WHERE identity = ?", identity)

    def _get_override_basis(
        self, key: str, override: Override, max_score: float, answer_digest: str
    ) -> tuple[float, str]:
        identity = _identify_override(key, override)
        statement = "SELECT max_score, answer_digest FROM override_bases WHERE identity = ?"
        first_max, first_digest = [*self.database.query(statement, identity), (None, "")][0]
        if first_max is None or (answer_digest and not first_digest):
            first_max, first_digest = first_max or max_score, answer_digest
            statement = "INSERT OR REPLACE INTO override_bases VALUES (?, ?, ?)"
            self.database.query(statement, identity, first_max, first_digest)
        return first_max, first_digest


def _identify_override(key: str, override: Override) -> str:
    return compute_digest(key, override.level, override.exercise, override.score, override.out_of)


def _parse_level_deadline(level: LevelSummary) -> Deadline:
    return parse_deadline(level.due, level.late_penalty, f"the level.toml of {level.slug}")


def _list_review_comments(rules: ScoringRules) -> list[Comment]:
    comments = []
    for exercise, review in rules.reviews.items():
        items = [item for item in rules.items[exercise].values() if item.id in review.item_ids]
        for item in items:
            text = f"{item.description} ({item.points:+g})" if item.points else item.description
            comments.append(Comment(rules.level.slug, exercise, text, bool(item.points)))
        if review.comment:
            comments.append(Comment(rules.level.slug, exercise, review.comment))
    return comments
