"""Errors in an agent file or a call."""

from dataclasses import dataclass

from tutor._core.errors import TutorError


@dataclass(frozen=True)
class Problem:
    message: str
    line: int | None = None
    turn_id: str | None = None
    text: str = ""  # the line itself, since a notebook cell hides line numbers by default

    def __str__(self) -> str:
        if self.line is None:
            return self.message
        turn = f", turn {format_value(self.turn_id)}" if self.turn_id else ""
        source_line = f"\n    {self.line} | {self.text.strip()[:100]}" if self.text.strip() else ""
        return f"Line {self.line}{turn}: {self.message}{source_line}"


class AgentFileError(TutorError):
    """The text is not a Block agent. `problems` holds each mistake with its line."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


class CallError(TutorError):
    """A call received input that is invalid in its current turn."""


def format_value(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
