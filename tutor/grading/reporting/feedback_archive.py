"""feedback.zip, which Canvas's "Re-Upload Submissions" or Moodle's feedback upload accepts."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from tutor.grading.lms.filenames import CANVAS_NAME, MOODLE_NAME
from tutor.grading.records.class_record import ClassRecord, StudentRecord
from tutor.grading.reporting.feedback import load_feedback
from tutor.grading.reporting.feedback_notebook import render_feedback_notebook
from tutor.grading.results import LevelResult


def build_feedback_archive(
    class_record: ClassRecord, records: Iterable[StudentRecord], pages: Mapping[str, Path]
) -> tuple[bytes | None, list[str]]:
    """Return the zip, or None if nobody is from Canvas or Moodle, and notices."""
    omitted: defaultdict[str, list[str]] = defaultdict(list)
    records = [r for r in records if r.student.key.startswith(("canvas:", "moodle:"))]

    def generate_members() -> Iterator[tuple[str, bytes]]:
        for record in records:
            results = [final.result for final in record.results if final.result.file]
            # A stray file beside a graded notebook needs no feedback of its own.
            results = [result for result in results if result.level] or results[:1]
            names: defaultdict[str, set[str]] = defaultdict(set)
            for result in results:
                if result.status in ("needs review", "grader error"):
                    omitted["their result is withheld"].append(record.student.name)
                elif name := _get_member_name(result):
                    names[name].add(result.level)
                else:
                    omitted["the LMS cannot return it under their file's name"].append(result.file)
            for name, levels in names.items():
                if name.endswith(".ipynb"):
                    feedback = load_feedback(class_record, record)
                    shown = [result for result in feedback.results if result.level in levels]
                    comments = [c for c in feedback.comments if c.level in ("", *levels)]
                    feedback = replace(feedback, results=shown, comments=comments)
                    yield name, render_feedback_notebook(feedback)
                else:
                    page = pages[record.student.key].read_bytes()
                    is_zip = name.endswith(".zip")
                    yield name, _create_zip([("feedback.html", page)]) if is_zip else page

    if not records:
        return None, []
    content = _create_zip(generate_members())
    return content, [
        f"Not in feedback.zip, as {why}: {'; '.join(s)}." for why, s in omitted.items()
    ]


def _get_member_name(result: LevelResult) -> str | None:
    for part in result.file.split("/"):
        if result.key.startswith("moodle:"):
            if (match := MOODLE_NAME.fullmatch(part)) and match["id"] == result.student_id:
                if match["file"]:  # the download had no directories
                    return f"{part[: match.start('file')]}feedback.html"
                return f"{part}/feedback.html"
        elif (match := CANVAS_NAME.fullmatch(part)) and (match["id"] or "") == result.student_id:
            # Canvas reads the first two all-digit parts, or the two after "anon", as the user and
            # the attachment. The student downloads the file under that attachment's name, so the
            # content must fit its type.
            file_name = (match["file"] or "").lower()
            extension = next((e for e in (".ipynb", ".zip", ".html") if e in file_name), None)
            owner = f"feedback_{match['id']}" if match["id"] else f"anon_{match['anonymous_id']}"
            return extension and f"{owner}_{match['attachment_id']}_feedback{extension}"
    return None


def _create_zip(members: Iterable[tuple[str, bytes]]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members:
            # ZipInfo's fixed date makes the same feedback give the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()
