"""Converting scalars to trace JSON: strings, numbers, and objects that have only a repr."""

import math
import re
from decimal import Decimal
from numbers import Rational
from typing import Any

from tutor._core.redaction import Secrets, redact_secrets

MAX_TEXT_LENGTH = 100_000
MAX_REPR_LENGTH = 2000
MAX_INTEGER = 2**53  # JavaScript would round a larger one
TRUNCATED = "the rest is left out"  # has no count, which would change whenever the value grows
_MODULES_SHOWN_BY_STR = "datetime", "decimal", "uuid", "pathlib"
_MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def sanitize_text(text: str, secrets: Secrets | None = None) -> str:
    """Return a plain `str` with no secrets, a bounded length and no lone surrogates."""
    text = redact_secrets(text, secrets)  # first, or truncation could leave part of a secret
    if len(text) > MAX_TEXT_LENGTH:
        text = f"{text[:MAX_TEXT_LENGTH]}… {TRUNCATED}"
    return str.__str__(text) if text.isascii() else text.encode(errors="backslashreplace").decode()


def convert_number(value: Any) -> Any:
    """Return the JSON of a number of any type, or None if `value` has no such form."""
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        if value.dtype.kind not in "biuf":
            return None
        # np.float32(0.1) equals 0.1, and its item() is 0.10000000149.
        value = float(str(value)) if value.dtype.kind == "f" else value.item()
    if isinstance(value, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else {"$repr": str(float(value))}
    if isinstance(value, Rational) or (isinstance(value, Decimal) and value.is_finite()):
        number: Any = value
        if -MAX_INTEGER < number < MAX_INTEGER:
            return int(number) if number == int(number) else float(number)
    return None


def format_repr(value: Any) -> str:
    try:
        return repr(value)
    except Exception:
        return f"<{type(value).__name__}>"


def convert_to_repr(value: Any, secrets: Secrets) -> dict[str, str]:
    """Memory addresses are removed, so that the same run always gives the same JSON."""
    use_str = type(value).__module__.partition(".")[0] in _MODULES_SHOWN_BY_STR
    text = redact_secrets(str(value) if use_str else format_repr(value), secrets)
    text = _MEMORY_ADDRESS.sub("", text[:MAX_REPR_LENGTH]) + "…" * (len(text) > MAX_REPR_LENGTH)
    return {"$repr": sanitize_text(text, secrets)}
