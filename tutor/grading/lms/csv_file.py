"""CSV files as an LMS or a spreadsheet program saves them, and text that is safe to put in one."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tutor._core.errors import TutorError

MAX_SHEET_MEGABYTES = 50
MAX_HEADER_ROW = 20

_BOM = "\ufeff"


class SheetError(TutorError):
    """A gradebook or an overrides file cannot be used."""


@dataclass(frozen=True)
class SheetRow:
    line_number: int
    cells: list[str]  # bytes that are not UTF-8 are kept as surrogate escapes

    def __getitem__(self, column: int | None) -> str:
        """Return the cell's normalized text, or "" if there is no such cell."""
        if column is None or column >= len(self.cells):
            return ""
        text = self.cells[column].encode(errors="surrogateescape").decode(errors="replace")
        return unicodedata.normalize("NFC", text).strip()


class Sheet:
    """A CSV file, with its delimiter and its header row detected."""

    def __init__(
        self,
        path: Path,
        content: bytes,
        is_header: Callable[[list[str]], bool],
        header_advice: str,
        skip_initial_space: bool = False,
    ) -> None:
        self.path = path
        self._skip_initial_space = skip_initial_space
        # Bytes that are not UTF-8, as in Excel's plain "CSV", survive `encode_rows`.
        text = content.decode(errors="surrogateescape")
        if "\0" in text:
            raise SheetError(f'{path} is a workbook or UTF-16 text. Save it as "CSV UTF-8".')
        self._bom = _BOM if text.startswith(_BOM) else ""
        text = text.removeprefix(_BOM)
        csv.field_size_limit(MAX_SHEET_MEGABYTES * 2**20)  # Moodle puts whole essays in a cell
        candidates = [
            (index, -len(row.cells), delimiter)
            for delimiter in ",;\t"
            for index, row in enumerate(islice(self._parse(text, delimiter, False), MAX_HEADER_ROW))
            if is_header([normalize_text(cell) for cell in row.cells])
        ]
        if not candidates:
            raise SheetError(f"{path} has no header row. {header_advice}")
        header_index, _, self._delimiter = min(candidates)
        self.header, *rows = islice(self._parse(text, self._delimiter, True), header_index, None)
        self.titles = [self.header[column] for column in range(len(self.header.cells))]
        self.rows = [row for row in rows if "".join(row.cells).strip()]

    def find_column(self, title: str) -> int | None:
        titles = [normalize_text(own_title) for own_title in self.titles]
        return titles.index(normalize_text(title)) if normalize_text(title) in titles else None

    def make_error(self, row: SheetRow, problem: str) -> SheetError:
        return SheetError(f"{self.path}, line {row.line_number}: {problem}")

    def encode_rows(self, rows: Iterable[Iterable[str]]) -> bytes:
        """Encode `rows` with this sheet's delimiter and encoding."""
        return (self._bom + format_csv(rows, self._delimiter)).encode(errors="surrogateescape")

    def _parse(self, text: str, delimiter: str, strict: bool) -> Iterator[SheetRow]:
        reader = csv.reader(
            io.StringIO(text, newline=""),
            delimiter=delimiter,
            strict=strict,
            skipinitialspace=self._skip_initial_space,
        )
        line_number = 1
        try:
            for cells in reader:
                yield SheetRow(line_number, cells)
                line_number = reader.line_num + 1
        except csv.Error as error:
            raise SheetError(
                f"{self.path}, line {line_number}: the quotation marks are unbalanced ({error})."
            ) from None


def read_sheet_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise SheetError(f"There is no file {path}.")
    if path.stat().st_size > MAX_SHEET_MEGABYTES * 2**20:
        raise SheetError(f"{path} is larger than the limit of {MAX_SHEET_MEGABYTES} MB.")
    return path.read_bytes()


def normalize_text(text: str) -> str:
    """Return the same string for texts that differ in case, whitespace or Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def parse_number(text: str) -> float | None:
    """Parse 7.5 or 7,5. Return None for 1,000, which is one or a thousand depending on locale."""
    text = re.sub(r"^(\d{1,3}),(\d{3}\.\d+)$", r"\1\2", unicodedata.normalize("NFKC", text))
    if re.fullmatch(r"\d*\.\d+([eE][-+]?\d\d?)?|\d+\.?|\d+,(\d\d?|\d{4,})", text):
        return float(text.replace(",", "."))
    return None


def format_number(number: float | None) -> str:
    return "" if number is None else f"{number:z.2f}".rstrip("0").rstrip(".")


def escape_formula(cell: str) -> str:
    """Prevent a spreadsheet program from evaluating the cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def format_csv(rows: Iterable[Iterable[str]], delimiter: str = ",") -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    return buffer.getvalue()
