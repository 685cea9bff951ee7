"""Notebook cells as plain data, without nbformat, which takes seconds to import."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class NotebookCell:
    cell_type: str  # "code", "markdown" or "raw"
    source: str
    id: str = ""
    attachments: Mapping[str, Any] | None = None  # the images of a Markdown cell

    @property
    def digest(self) -> str:
        """A digest of the source that ignores blank lines, trailing spaces and line endings."""
        text = "\n".join(filter(None, map(str.rstrip, self.source.splitlines())))
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]

    def to_json(self) -> dict[str, Any]:
        """Return the cell in nbformat 4.5, with no output."""
        data: dict[str, Any] = {
            "cell_type": self.cell_type,
            "id": self.id,
            "metadata": {},
            "source": self.source.splitlines(keepends=True),
        }
        if self.cell_type == "code":
            data |= {"execution_count": None, "outputs": []}
        elif self.attachments:
            data["attachments"] = self.attachments
        return data


def parse_cell(data: Mapping[str, Any]) -> NotebookCell:
    """Read a cell of an nbformat 4 notebook."""
    source = "".join(data["source"])
    return NotebookCell(data["cell_type"], source, str(data.get("id", "")), data.get("attachments"))


def get_answer_cell_id(exercise_name: str) -> str:
    return f"answer-{exercise_name}"


def describe_cell(source: str) -> str:
    """Refer to a cell in a message. Neither Jupyter nor a lesson file shows its index."""
    first_line = source.strip().partition("\n")[0].strip().replace("`", "")
    return f"the cell that begins `{first_line:.60}`"
