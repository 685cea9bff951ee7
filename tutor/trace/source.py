"""The source code of nodes and routers, which the player shows."""

import inspect
import linecache
from collections.abc import Iterable
from functools import lru_cache, partial
from textwrap import dedent
from types import CodeType
from typing import Any

from tutor._core.redaction import Secrets, redact_secrets

MAX_SOURCE_LENGTH = 4000  # characters for each function


def get_source(functions: Iterable[Any], secrets: Secrets) -> str:
    """Return the code of each distinct function that Python has the source of."""
    sources = []
    for function in functions:
        while isinstance(function, partial):
            function = function.func
        if hasattr(function, "__wrapped__"):
            function = inspect.unwrap(function)
        code = getattr(function, "__code__", None)
        if isinstance(code, CodeType) and (source := _read_source(code, code.co_filename)):
            sources.append(redact_secrets(source, secrets)[:MAX_SOURCE_LENGTH])
    return "\n".join(dict.fromkeys(sources))


@lru_cache(maxsize=1024)
def _read_source(code: CodeType, filename: str) -> str:
    """`filename` is in the cache key because code objects of two cells can compare equal."""
    try:
        # Not inspect.getsource, which scans sys.modules for each function from a notebook cell.
        linecache.checkcache(filename)
        lines = linecache.getlines(filename)[code.co_firstlineno - 1 :]
        return dedent("".join(inspect.getblock(lines)))
    except Exception:  # the file is missing or has changed
        return ""
