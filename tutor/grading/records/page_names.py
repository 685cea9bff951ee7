"""File names for feedback pages that are unique and valid on every file system."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping

_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)", re.IGNORECASE)


def choose_page_stems(
    students: Mapping[str, tuple[str, str]], used_stems: Collection[str] = ()
) -> dict[str, str]:
    """Return a stem for each key of `students`, whose values are a name and a student id."""
    names = {key: _sanitize_name(name) for key, (name, _) in students.items()}
    name_counts = Counter(name.casefold() for name in [*names.values(), *used_stems])
    stems = {key: name for key, name in names.items() if name_counts[name.casefold()] == 1}
    taken = {stem.casefold() for stem in [*stems.values(), *used_stems]}
    for key in sorted(students.keys() - stems.keys()):
        student_id = students[key][1]
        stem = f"{names[key]}-{_sanitize_name(student_id)}"
        if not student_id or stem.casefold() in taken:
            stem = f"{names[key]}-{hashlib.sha256(key.encode()).hexdigest()[:8]}"
        stems[key] = stem
        taken.add(stem.casefold())
    return stems


def _sanitize_name(name: str) -> str:
    name = "".join(c if unicodedata.category(c)[0] in "LMN" or c in " .@-" else "_" for c in name)
    name = name.encode()[:100].decode(errors="ignore").strip(" .-") or "student"
    # These suffixes are reserved for other versions of a page.
    name = re.sub(r"\.(new\d*|previous)$", r"_\1", name, flags=re.IGNORECASE)
    return f"_{name}" if _WINDOWS_DEVICE.fullmatch(name.partition(".")[0]) else name
