"""Sanitizing and wrapping text, and building markup in which text is always escaped."""

import re
import unicodedata
from xml.etree.ElementTree import Element, SubElement, tostring

# XML forbids these characters, and a lone surrogate cannot be encoded as UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

# Where a line may break, in order of preference: between words, after a dot, at other punctuation,
# between the words of a CamelCase name, and anywhere.
_BREAK_PATTERNS = r"(?<=\s)(?=\S)", r"(?<=\.)", r"(?<=[-_/:])|(?=[\[(])", r"(?<=[a-z])(?=[A-Z])", ""

# Without these classes, MathJax turns "$5 or $6" into a formula.
NO_MATH = "mathjax_ignore tex2jax_ignore"


def sanitize_text(text: str) -> str:
    return text if text.isprintable() else _UNPRINTABLE.sub("\ufffd", text)


def truncate_text(text: str, max_length: int) -> str:
    return sanitize_text(text if len(text) <= max_length else text[: max_length - 1] + "…")


def measure_text_width(text: str) -> float:
    """Return the width in monospace columns. Non-ASCII glyphs come from wider fallback fonts."""
    return sum(
        1 if character.isascii() else 2.3 if _is_wide(character) else 1.3 for character in text
    )


def wrap_text(text: str, width: int, max_lines: int) -> list[str]:
    """Return at most `max_lines` lines of about `width` columns. An ellipsis marks the rest."""
    text = truncate_text(text, width * max_lines)
    line_length = max(1, round(width * len(text) / max(1, measure_text_width(text))))
    lines = [line for part in text.splitlines() for line in _fill_lines(part, line_length)]
    if len(lines) > max_lines:
        lines[max_lines - 1 :] = [lines[max_lines - 1] + "…"]
    return lines or [""]


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def add_element(parent: Element, tag: str, text: str = "", **attributes: object) -> Element:
    """Append a child. Attributes are spelt class_ and data_node, and None omits one."""
    child = SubElement(parent, tag)
    child.text = text and sanitize_text(text)
    for name, value in attributes.items():
        if value is not None:
            formatted = (
                f"{round(value, 2):g}" if isinstance(value, float) else sanitize_text(str(value))
            )
            child.set(name.rstrip("_").replace("_", "-"), formatted)
    return child


def to_html(element: Element) -> str:
    return tostring(element, encoding="unicode", method="html")


def _fill_lines(text: str, line_length: int) -> list[str]:
    lines = [""]
    for chunk in _split_chunks(text.expandtabs(), line_length, _BREAK_PATTERNS):
        if len((lines[-1] + chunk).rstrip()) > line_length:
            lines.append("")
        lines[-1] += chunk
    return [line.rstrip() for line in lines if line.strip()]


def _split_chunks(text: str, max_length: int, patterns: tuple[str, ...]) -> list[str]:
    if len(text.rstrip()) <= max_length:
        return [text]
    parts = re.split(patterns[0], text)
    return [chunk for part in parts for chunk in _split_chunks(part, max_length, patterns[1:])]


def _is_wide(character: str) -> bool:
    return (
        unicodedata.east_asian_width(character) in "WF" or unicodedata.category(character) == "So"
    )
