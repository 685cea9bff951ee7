"""Writing reports. A ledger of what was written tells the instructor's edits from our own files."""

import hashlib
import json
from collections import defaultdict
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath

from tutor._core.errors import TutorError
from tutor._core.files import write_atomically
from tutor.grading.results import LEDGER_FILE

LEDGER_VERSION = 1


class OutputDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.notices: list[str] = []
        self._ledger_path = path / LEDGER_FILE
        self._digests = self._read_ledger()
        self._latest_digests: dict[str, str] = {}

    def write_file(self, name: str, content: bytes) -> str:
        """Write the file `name`, or a copy beside it if it was edited. Return the name used."""
        digest = hashlib.sha256(content).hexdigest()
        for index in count():
            used_name = get_copy_name(name, index)
            existing_digest = self._hash_file(used_name)
            if existing_digest in (None, digest, *self._digests[used_name]):
                break
        if used_name != name:
            self.notices.append(
                f"{name} was edited, so it is kept. The new results are in {used_name}. "
                "Scores and comments in overrides.csv apply to every run."
            )
        if digest not in self._digests[used_name]:
            # The ledger comes first, so that after a crash either content is known to be ours.
            with self._ledger_path.open("a", encoding="utf-8") as ledger:
                ledger.write("\n" + _format_entry(used_name, digest))
            self._digests[used_name].add(digest)
        if existing_digest != digest:
            self._replace_file(used_name, content)
        self._latest_digests[used_name] = digest
        if self.is_unedited(outdated_copy := get_copy_name(name, index + 1)):
            (self.path / outdated_copy).unlink()
        return used_name

    def is_unedited(self, name: str) -> bool:
        return self._hash_file(name) in self._digests.get(name, ())

    def compact_ledger(self) -> None:
        latest = {name: {digest} for name, digest in self._latest_digests.items()}
        entries = [_format_entry(n, d) for n, ds in (self._digests | latest).items() for d in ds]
        self._replace_file(LEDGER_FILE, "\n".join(entries).encode())

    def _hash_file(self, name: str) -> str | None:
        path = self.path / name
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None

    def _replace_file(self, name: str, content: bytes) -> None:
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            write_atomically(path, content)
        except PermissionError as error:
            raise TutorError(
                f"{path} cannot be replaced. Close it if it is open, and run the command again."
            ) from error

    def _read_ledger(self) -> defaultdict[str, set[str]]:
        digests = defaultdict(set)
        self.path.mkdir(parents=True, exist_ok=True)
        self._ledger_path.touch()
        for line in self._ledger_path.read_bytes().splitlines():
            # A truncated line only makes a file look edited.
            with suppress(ValueError, TypeError):
                version, name, digest = json.loads(line)
                if version == LEDGER_VERSION:
                    digests[name].add(digest)
        return digests


def get_copy_name(name: str, index: int) -> str:
    """Return grades.csv, grades.new.csv, grades.new2.csv and so on."""
    path = PurePosixPath(name)
    return str(path.with_stem(path.stem + {0: "", 1: ".new"}.get(index, f".new{index}")))


def _format_entry(name: str, digest: str) -> str:
    return json.dumps([LEDGER_VERSION, name, digest])
