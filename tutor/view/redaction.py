"""Redacting data before it is drawn.

The recorders redact too, but a stored trace may predate that. It must happen before text is
truncated or wrapped, which would leave fragments of a secret that no longer match.
"""

from typing import cast

from tutor._core.redaction import find_secrets, redact_json


def redact_data[T](data: T) -> T:
    """Return JSON data with each secret in the environment replaced by its variable's name."""
    secrets = find_secrets()
    return cast(T, redact_json(data, secrets)) if secrets else data
