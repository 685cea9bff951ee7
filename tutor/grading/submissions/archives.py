"""Listing a directory or a zip. Nothing is extracted to disk, and no symbolic link is followed."""

import io
import os
import re
import threading
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import NoReturn

from tutor._core.errors import TutorError
from tutor.grading.results import LEDGER_FILE

MEGABYTE = 2**20
MAX_FILE_BYTES = 50 * MEGABYTE  # of one notebook, or of one zip inside a zip
MAX_EXTRACTED_BYTES = 8000 * MEGABYTE
MAX_MEMBER_COUNT = 100_000

_IGNORED_NAME = re.compile(
    r"\.\w.*|~\$.*|__MACOSX|__pycache__|site-packages|node_modules|Thumbs\.db|desktop\.ini"
)
_PATH_TRAVERSAL = re.compile(r"^[/\\]|^[A-Za-z]:[/\\]|(^|[/\\])\.\.([/\\]|$)")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, NotImplementedError)
_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1

type _ZipOpener = Callable[[], zipfile.ZipFile]


class SubmissionError(TutorError):
    """Submitted files cannot be read."""


@dataclass(frozen=True)
class DownloadEntry:
    """A file or directory. A zip is a directory, so `parts` can be ("ada.zip", "loops.ipynb")."""

    parts: tuple[str, ...]  # the last part of a directory is ""
    read: Callable[[], bytes]
    is_rejected: bool = False  # `read` raises the reason

    @classmethod
    def reject(cls, parts: tuple[str, ...], reason: str) -> DownloadEntry:
        return cls(parts, partial(_raise_error, reason), is_rejected=True)


class DownloadReader:
    """Lists entries, which any thread can read until the reader is closed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # A class can submit more zips than a process may keep open.
        self._open_zip = lru_cache(maxsize=16)(zipfile.ZipFile)

    def close(self) -> None:
        self._open_zip.cache_clear()  # a ZipFile closes when it is garbage-collected

    def get_file(self, path: Path) -> DownloadEntry:
        return DownloadEntry((_normalize_name(path.name),), partial(_read_file, path))

    def list_zip(self, path: Path, parent: tuple[str, ...] = ()) -> list[DownloadEntry]:
        return self._list_members(partial(self._open_zip, path), parent, is_nested=False)

    def list_directory(
        self, path: Path, excluded: Collection[Path], parent: tuple[str, ...] = ()
    ) -> Iterator[DownloadEntry]:
        for child in sorted(path.iterdir()):
            if _IGNORED_NAME.fullmatch(child.name) or child in excluded:
                continue
            parts = (*parent, _normalize_name(child.name))
            try:
                if child.is_symlink():
                    # It could point at the solution, or at another student's file.
                    yield DownloadEntry.reject(parts, "It is a link, and links are not followed.")
                elif child.is_dir() and not (child / LEDGER_FILE).exists():
                    yield DownloadEntry((*parts, ""), bytes)
                    yield from self.list_directory(child, excluded, parts)
                elif child.is_file() and is_zip(child.name):
                    yield from self.list_zip(child, parts)
                elif child.is_file():
                    yield DownloadEntry(parts, partial(_read_file, child))
            except (SubmissionError, OSError) as error:
                yield DownloadEntry.reject(parts, str(error))

    def _list_members(
        self, open_zip: _ZipOpener, parent: tuple[str, ...], is_nested: bool
    ) -> list[DownloadEntry]:
        entries = [DownloadEntry((*parent, ""), bytes)] if parent else []
        for member in _validate_members(open_zip):
            names = [name for name in re.split(r"[/\\]", _decode_name(member)) if name != "."]
            if any(map(_IGNORED_NAME.fullmatch, names)) or not any(names):
                continue
            parts = (*parent, *filter(None, names[:-1]), names[-1])
            read = partial(self._read_member, open_zip, member)
            if is_nested or not is_zip(parts[-1]):
                entries.append(DownloadEntry(parts, read))
                continue
            try:
                entries += self._list_members(partial(_open_nested, read), parts, is_nested=True)
            except SubmissionError as error:
                entries.append(DownloadEntry.reject(parts, str(error)))
        return entries

    def _read_member(self, open_zip: _ZipOpener, member: zipfile.ZipInfo) -> bytes:
        _check_size(member.file_size)
        if member.flag_bits & _ENCRYPTED_FLAG:
            _raise_error("The zip has a password. Create it again without one.")
        # zipfile does not bound the decompressed size for the other methods.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            _raise_error(
                "The zip uses an unsupported compression method. Extract it and grade the "
                "directory."
            )
        try:
            archive = open_zip()
            with self._lock, archive.open(member) as stream:
                return stream.read(MAX_FILE_BYTES)
        except _ZIP_ERRORS as error:
            _raise_error(f"The zip is damaged at this file ({error}). Download it again.")


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _validate_members(open_zip: _ZipOpener) -> list[zipfile.ZipInfo]:
    try:
        members = open_zip().infolist()
    except _ZIP_ERRORS as error:
        _raise_error(f"The zip cannot be opened ({error}). Download it again.")
    if len(members) > MAX_MEMBER_COUNT:
        _raise_error(f"The zip has {len(members):,} files, and the limit is {MAX_MEMBER_COUNT:,}.")
    if (size := sum(member.file_size for member in members)) > MAX_EXTRACTED_BYTES:
        _raise_error(
            f"The zip extracts to {size // MEGABYTE:,} MB, and the limit is "
            f"{MAX_EXTRACTED_BYTES // MEGABYTE:,} MB."
        )
    for member in members:
        # Dropbox lists the root directory as "/".
        if member.filename != "/" and _PATH_TRAVERSAL.search(member.filename):
            _raise_error(f"The zip has a path outside itself, {member.filename[:200]!r}.")
    return members


def _decode_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        # Many zip tools write UTF-8 without the flag, and zipfile then decodes it as cp437.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name)


def _normalize_name(name: str) -> str:
    """macOS stores names decomposed (NFD), and Linux allows names that are not valid UTF-8."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def _open_nested(read: Callable[[], bytes]) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(read()))


def _read_file(path: Path) -> bytes:
    try:
        _check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        _raise_error(f"The file cannot be read: {error.strerror}.")


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        _raise_error(
            f"The file is too large: {size / MEGABYTE:,.1f} MB, and the limit is "
            f"{MAX_FILE_BYTES // MEGABYTE} MB. Clear the notebook's outputs and submit it again."
        )


def _raise_error(reason: str) -> NoReturn:
    raise SubmissionError(reason)
