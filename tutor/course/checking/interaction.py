"""Blocks input() and exit() while nobody is at the keyboard: in a check, and in the grader."""

import builtins
import getpass
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

from tutor._core.environment import get_shell
from tutor.course.errors import UnfitAnswer


class InputBlockedError(UnfitAnswer):
    """The code called input() or getpass()."""


def _reject_input(*_: object, **__: object) -> NoReturn:
    raise InputBlockedError(
        "Your code calls `input()`, and nobody can answer during a check. Use the function's "
        "arguments instead."
    )


def _raise_system_exit() -> NoReturn:
    raise SystemExit


@contextmanager
def block_interaction() -> Iterator[None]:
    """Make input() raise InputBlockedError, and IPython's exit() raise SystemExit."""
    patches: list[tuple[object, str, object]] = [
        (builtins, "input", _reject_input),
        (getpass, "getpass", _reject_input),
    ]
    shell = get_shell()
    if shell:
        patches.append((shell, "ask_exit", _raise_system_exit))
    # ipykernel installs these two as input() and getpass() at the start of each cell.
    if hasattr(kernel := getattr(shell, "kernel", None), "raw_input"):
        patches += [(kernel, "raw_input", _reject_input), (kernel, "getpass", _reject_input)]
    with ExitStack() as stack:
        for owner, name, replacement in patches:
            stack.callback(setattr, owner, name, getattr(owner, name, None))
            setattr(owner, name, replacement)
        yield
