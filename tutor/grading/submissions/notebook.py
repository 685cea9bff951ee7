"""Reads a submitted notebook.

Its ids, metadata, outputs and kernel name may be anything. nbformat would reject or rewrite such
a notebook, so it is not used here.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tutor._core.errors import TutorError
from tutor.course.cells import NotebookCell
from tutor.grading.execution import limits

_TRUNCATED = "The notebook is truncated: the file stops before its end."
_SAVE_AGAIN = "Save it from Jupyter as an .ipynb file and submit it again."


class UnreadableNotebookError(TutorError):
    """The file holds no notebook that can be graded."""


class EmptyNotebookError(UnreadableNotebookError):
    """The file holds no work at all, so no points are lost with it."""


@dataclass(frozen=True)
class SubmittedNotebook:
    cells: Sequence[NotebookCell]
    metadata: Any = None  # the notebook's "tutor" metadata, unvalidated

    @property
    def code(self) -> str:
        return "\n".join(cell.source for cell in self.cells if cell.cell_type == "code")


def parse_notebook(content: bytes) -> SubmittedNotebook:
    data = _parse_json(content)
    try:
        worksheets = data.get("worksheets", [data])  # nbformat 3 has them
        cells = [_parse_cell(cell) for worksheet in worksheets for cell in worksheet["cells"]]
    except AttributeError, KeyError, TypeError:
        message = f"The file is JSON, but not a notebook. {_SAVE_AGAIN}"
        raise UnreadableNotebookError(message) from None
    sources = [cell.source for cell in cells if cell.cell_type == "code" and cell.source.strip()]
    if not sources:
        raise EmptyNotebookError("The notebook has no code in it.")
    if len(cells) > limits.MAX_CELLS or sum(map(len, sources)) > limits.MAX_CODE_CHARACTERS:
        raise UnreadableNotebookError(
            f"The notebook is too large: the limit is {limits.MAX_CELLS:,} cells and "
            f"{limits.MAX_CODE_CHARACTERS // limits.MB} MB of code."
        )
    metadata = data.get("metadata")
    return SubmittedNotebook(cells, metadata.get("tutor") if isinstance(metadata, dict) else None)


def _parse_cell(data: Any) -> NotebookCell:
    source = "".join(data.get("source", data.get("input")) or "")
    cell_type, cell_id, attachments = map(data.get, ("cell_type", "id", "attachments"))
    return NotebookCell(
        cell_type if cell_type in ("code", "markdown") else "raw",
        source.encode(errors="replace").decode(),  # JSON allows a lone surrogate, and UTF-8 not
        cell_id if isinstance(cell_id, str) else "",
        attachments if isinstance(attachments, dict) else None,
    )


def _parse_json(content: bytes) -> Any:
    if not content.strip():
        raise EmptyNotebookError("The file is empty.")
    try:
        return json.loads(content, strict=False)
    except UnicodeDecodeError as error:
        is_truncated = error.end == len(error.object)
        reason = _TRUNCATED if is_truncated else "The file is not a notebook: it is not UTF-8 text."
    except json.JSONDecodeError as error:
        reason = _describe_json_error(error)
    except RecursionError, ValueError:
        reason = "The file is not a notebook."
    raise UnreadableNotebookError(f"{reason} {_SAVE_AGAIN}")


def _describe_json_error(error: json.JSONDecodeError) -> str:
    text = error.doc.strip()
    if text.startswith("<"):
        return "The file is a web page, not a notebook."
    if not text.startswith("{"):
        return "The file is not a notebook."
    if "\n<<<<<<< " in text:
        return "The notebook holds an unresolved Git conflict."
    if error.msg.startswith("Unterminated") or not error.doc[error.pos + 5 :].strip():
        return _TRUNCATED
    return f"The notebook is damaged at line {error.lineno}."
