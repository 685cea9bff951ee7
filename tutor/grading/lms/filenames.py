"""Identifying the owner of each file from the names in an LMS's download."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from tutor._core.errors import TutorError
from tutor.grading.lms.timestamps import parse_timestamp

LMS_CHOICES = ("canvas", "moodle", "blackboard", "brightspace", "none")

# The entries of one directory, each with a function that reads it.
type DirectoryEntries = Mapping[str, Callable[[], bytes]]

CANVAS_NAME = re.compile(
    r"(?:(?P<name>\S+?)_)??(?:(?P<late>LATE)_)?"
    r"(?:anon_(?P<anonymous_id>[A-Za-z0-9]+)|(?(name)(?P<id>[1-9]\d*)|(?!)))"
    r"_(?:(?P<attachment_id>[1-9]\d*)_(?P<file>.+)|text\.html|link\.html)"
)
MOODLE_NAME = re.compile(
    r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?"
)
_BLACKBOARD_NAME = re.compile(
    r"(?P<prefix>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|(?P<receipt>\..+))"
)
_BLACKBOARD_RECEIPT = re.compile(r"[^:]+: *(?P<name>.+) \((?P<id>[^()]+)\)\s*")
# Some institutions add a student number before the name, and omit the space after it.
_BRIGHTSPACE_NAME = re.compile(
    r"(?P<id>\d+)-\d+ - (?:[^\s\d]*\d\S* - )?(?P<name>.+?) ?- "
    r"(?P<time>(?:\d{4}-\d\d-|[^-]*\d{4})(?:(?! - ).)*)(?: - (?P<file>.+))?"
)
_ASSIGNMENT_WORD = "lab|hw|homework|assignment|exercise|level|lesson|week|ps|pset|quiz|task"
_COPY_SUFFIX = re.compile(r"([-_ ]+(copy\d*|final|old|new|v?\d+|\(\d+\)))+$")


class AmbiguousOwnerError(TutorError):
    """File names can be read as one student's or as several students'."""


@dataclass(frozen=True)
class FileOwner:
    """What the name of one directory entry says about it."""

    lms: str  # "file" for a name that no LMS made
    name: str
    id: str = ""
    file_name: str = ""  # the name that the student gave the file; "" for a directory
    late: bool | None = None
    submitted_at: datetime | None = None
    time_text: str = ""  # tells attempts apart even if `submitted_at` could not be parsed
    attachment_id: int = 0

    @property
    def key(self) -> str:
        return make_student_key(self.lms, self.id or self.name)


@dataclass(frozen=True)
class NamingHints:
    """What is known about a download besides its file names."""

    lms: str | None = None  # one of LMS_CHOICES, or None to detect it
    student_keys: Collection[str] = ()  # from the gradebook
    notebook_names: Collection[str] = ()  # the course's own


def make_student_key(lms: str, student_id: str) -> str:
    return f"{lms}:{student_id}"


def identify_owners(entries: DirectoryEntries, hints: NamingHints) -> dict[str, FileOwner]:
    """Return the owner of each entry that an LMS named. One directory is from one LMS."""
    parsers: dict[str, Callable[[], Iterator[tuple[str, FileOwner]]]] = {
        "brightspace": lambda: _parse_brightspace(entries),
        "moodle": lambda: _parse_moodle(entries),
        "blackboard": lambda: _parse_blackboard(entries),
        "canvas": lambda: _parse_canvas(entries),  # last, as the others' names can match it too
    }
    if hints.lms is not None:
        return dict(parsers[hints.lms]()) if hints.lms in parsers else {}
    lms, owners = max(
        ((lms, dict(parse())) for lms, parse in parsers.items()), key=lambda pair: len(pair[1])
    )
    return _confirm_canvas(owners, hints) if lms == "canvas" else owners


def _parse_canvas(entries: DirectoryEntries) -> Iterator[tuple[str, FileOwner]]:
    for match in filter(None, map(CANVAS_NAME.fullmatch, entries)):
        owner = FileOwner(
            "canvas",
            f"anon_{match['anonymous_id']}" if match["anonymous_id"] else match["name"],
            match["id"] or "",
            match["file"] or match[0],
            late=bool(match["late"]),
            attachment_id=int(match["attachment_id"] or 0),
        )
        yield match[0], owner


def _confirm_canvas(owners: dict[str, FileOwner], hints: NamingHints) -> dict[str, FileOwner]:
    """Drop names that only resemble Canvas's, such as ada_2026_10_31 and lab_3_101_ada."""
    files_by_key = defaultdict(list)
    for owner in owners.values():
        files_by_key[owner.key].append(owner)
    consistent = {key: files for key, files in files_by_key.items() if _is_one_canvas_user(files)}
    confirmed = {entry: owner for entry, owner in owners.items() if owner.key in consistent}
    if 2 * len(confirmed) <= len(owners):
        return {}
    if any(owner.late or owner.key in hints.student_keys for owner in confirmed.values()):
        return confirmed
    names = {owner.name.casefold() for owner in confirmed.values()}
    if all(re.fullmatch(_ASSIGNMENT_WORD, name) for name in names):
        return {}
    if len(names) > 1:
        return confirmed
    course_stems = set(map(_get_base_stem, hints.notebook_names))
    for files in consistent.values():
        stems = {_get_base_stem(file.file_name) for file in files if ".ipynb" in file.file_name}
        if len(stems) > 1 and not stems & course_stems:
            if re.fullmatch(rf"({_ASSIGNMENT_WORD})\d+", files[0].name.casefold()):
                return {}
            examples = [entry for entry, owner in confirmed.items() if owner in files][:2]
            raise AmbiguousOwnerError(
                f"{' and '.join(examples)} could be files of one Canvas student, "
                f"{files[0].name!r}, or of different students. Add --lms canvas if Canvas named "
                "them, or --lms none if each file is a student."
            )
    return confirmed


def _is_one_canvas_user(files: list[FileOwner]) -> bool:
    """In Canvas, a user id has one name and an attachment id has one file."""
    attachments = {(file.attachment_id, _get_base_stem(file.file_name)) for file in files}
    return len({file.name for file in files}) == 1 and len(dict(attachments)) == len(attachments)


def _get_base_stem(file_name: str) -> str:
    """Return the same stem for lab.ipynb, lab-1.ipynb and lab-Copy1.ipynb."""
    return _COPY_SUFFIX.sub("", file_name.casefold().partition(".")[0])


def _parse_moodle(entries: DirectoryEntries) -> Iterator[tuple[str, FileOwner]]:
    for match in filter(None, map(MOODLE_NAME.fullmatch, entries)):
        yield match[0], FileOwner("moodle", match["name"], match["id"] or "", match["file"] or "")


def _parse_blackboard(entries: DirectoryEntries) -> Iterator[tuple[str, FileOwner]]:
    matches = list(filter(None, map(_BLACKBOARD_NAME.fullmatch, entries)))
    # The prefix is "assignment_username", and both may contain "_". The receipt has the username.
    users = {}
    for match in matches:
        if match["receipt"] == ".txt":
            with suppress(TutorError):
                first_line = entries[match[0]]()[:300].decode(errors="replace").partition("\n")[0]
                receipt = _BLACKBOARD_RECEIPT.fullmatch(first_line)
                if receipt and match["prefix"].endswith("_" + receipt["id"]):
                    users[match["prefix"]] = receipt["name"], receipt["id"]
    columns = zip(*(match["prefix"].split("_")[:-1] for match in matches), strict=False)
    assignment = "_".join(words[0] for words in takewhile(lambda w: len(set(w)) == 1, columns))
    for match in matches:
        username = match["prefix"].removeprefix(assignment + "_")
        name, username = users.get(match["prefix"], (username, username))
        submitted_at = None
        with suppress(ValueError):
            submitted_at = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
        file_name = match["file"] or match[0]
        yield (
            match[0],
            FileOwner("blackboard", name, username, file_name, None, submitted_at, match["time"]),
        )


def _parse_brightspace(entries: DirectoryEntries) -> Iterator[tuple[str, FileOwner]]:
    for match in filter(None, map(_BRIGHTSPACE_NAME.fullmatch, entries)):
        owner = FileOwner(
            "brightspace",
            match["name"],
            match["id"],
            match["file"] or "",
            submitted_at=parse_timestamp(match["time"].removesuffix(".zip")),
            time_text=match["time"],
        )
        yield match[0], owner
