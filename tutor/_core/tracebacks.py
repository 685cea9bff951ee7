"""Tracebacks that show the user's frames and omit those of libraries."""

import os
import sysconfig
import traceback
from pathlib import Path

_LIBRARY_DIRECTORIES = Path(__file__).parent.parent, sysconfig.get_path("stdlib")
_LIBRARY_PREFIXES = (*(f"{path}{os.sep}" for path in _LIBRARY_DIRECTORIES), "<string>", "<frozen")
_RED, _RESET = "\x1b[1;31m", "\x1b[0m"


def is_user_file(filename: str) -> bool:
    is_installed = "site-packages" in filename or "dist-packages" in filename
    return not is_installed and not filename.startswith(_LIBRARY_PREFIXES)


def get_user_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """Return the user's frames that led to the error and to its cause, outermost first."""
    entries = traceback.walk_tb(error.__traceback__)
    user_entries = (
        (frame, line) for frame, line in entries if is_user_file(frame.f_code.co_filename)
    )
    frames = list(traceback.StackSummary.extract(user_entries))  # reading each frame's file is slow
    return frames + get_user_frames(error.__cause__) if error.__cause__ else frames


def format_user_traceback(error: BaseException) -> list[str]:
    lines = []
    for frame in get_user_frames(error)[-8:]:
        is_cell = "ipykernel_" in frame.filename or frame.filename.startswith("<ipython")
        location = "Your cell" if is_cell else frame.filename
        function = "" if frame.name == "<module>" else f", in {frame.name}"
        lines.append(f"{location}, line {frame.lineno}{function}:\n    {frame.line}")
    return [*lines, f"\n{_RED}{type(error).__name__}{_RESET}: {error}"]
