"""Makes a library's own imports lazy, so that the parts which are never used are never loaded."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def defer_imports(*packages: str) -> Iterator[None]:
    """In this block, each top-level import made by a module of `packages` is lazy."""
    previous_mode, previous_filter = sys.get_lazy_imports(), sys.get_lazy_imports_filter()

    def is_deferred(importer: str | None, name: str, fromlist: object) -> bool:
        return (importer or "").partition(".")[0] in packages

    sys.set_lazy_imports_filter(is_deferred)
    sys.set_lazy_imports("all")
    try:
        yield
    finally:
        sys.set_lazy_imports(previous_mode)
        sys.set_lazy_imports_filter(previous_filter)
