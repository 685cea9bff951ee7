"""Reading the scripts and style sheets that `npm run build` bundles."""

from functools import cache
from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parents[1]


@cache
def read_bundle(path: str) -> str:
    """Return a bundle's text. `path` is relative to the `tutor` package."""
    return (_PACKAGE_DIRECTORY / path).read_text(encoding="utf-8").rstrip()
