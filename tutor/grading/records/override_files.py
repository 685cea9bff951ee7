"""Which overrides files apply to a results directory. One that was given once keeps applying."""

from pathlib import Path

from tutor._core.files import write_atomically
from tutor.grading.lms.csv_file import read_sheet_bytes
from tutor.grading.records.database import Database, compute_digest, decode_json, encode_json
from tutor.grading.records.overrides import EMPTY_OVERRIDES

OVERRIDES_FILE = "overrides.csv"


def list_override_paths(database: Database) -> list[Path]:
    """Return the files outside the results directory that --overrides has named."""
    return decode_json(list[Path], database.get_setting("override_paths") or b"[]")


def read_override_files(
    database: Database, new_path: Path | None = None
) -> tuple[dict[Path, bytes], list[str]]:
    """Return the content of each file, and notices."""
    directory = database.directory.resolve()
    if not (directory / OVERRIDES_FILE).exists():
        write_atomically(directory / OVERRIDES_FILE, EMPTY_OVERRIDES)
    paths, notices = [], []
    for path in list_override_paths(database):
        if path.exists():
            paths.append(path)
            continue
        copy = directory / f"{path.stem}.{compute_digest(path)[:6]}.restored.csv"
        write_atomically(copy, database.get_setting(f"overrides:{path}") or b"")
        database.set_setting(
            "override_paths", encode_json([p for p in list_override_paths(database) if p != path])
        )
        notices.append(
            f"{path} no longer exists, so its lines were restored to {copy}. They apply until you "
            "delete that file."
        )
    paths = [directory / OVERRIDES_FILE, *sorted(directory.glob("*.restored.csv")), *paths]
    if new_path:
        paths.append(new_path.resolve())
    return {path: read_sheet_bytes(path) for path in paths}, notices


def remember_override_files(database: Database, contents: dict[Path, bytes]) -> None:
    directory = database.directory.resolve()
    paths = [
        path
        for path in contents
        if path != directory / OVERRIDES_FILE and not path.name.endswith(".restored.csv")
    ]
    with database.open_transaction():
        database.set_setting("override_paths", encode_json(paths))
        for path in paths:
            database.set_setting(f"overrides:{path}", contents[path])
