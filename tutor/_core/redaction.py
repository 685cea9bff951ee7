"""Removing secrets from text. Traces and notebooks get shared, so none may hold an API key."""

import os
import re
from typing import Any

_MIN_SECRET_LENGTH = 8  # a shorter value is a placeholder such as "none"
_SECRET_SUFFIXES = "APIKEY", "API_KEY", "SECRET", "SECRET_KEY", "ACCESS_KEY", "TOKEN"
_AMBIGUOUS_SUFFIXES = "_KEY", "PASSWORD"
_registered_variables: set[str] = set()

Secrets = dict[str, str]  # each secret's replacement

# The environment at the last scan, and its secrets.
_last_scan: tuple[object, Secrets] = None, {}


def register_secret_variable(variable: str) -> None:
    """Treat the environment variable as a secret, whatever its name."""
    global _last_scan
    _registered_variables.add(variable)
    _last_scan = None, {}


def find_secrets() -> Secrets:
    """Return the secrets in the environment, longest first, since one may contain another."""
    global _last_scan
    # Each message is redacted, and os.environ's public methods decode every name on each call.
    variables = getattr(os.environ, "_data", os.environ)
    scanned_variables, secrets = _last_scan
    if variables != scanned_variables:
        _last_scan = _, secrets = variables.copy(), _scan_environment()
    return secrets


def _scan_environment() -> Secrets:
    secrets = {
        os.environ[name].strip(): f"[{name}]" for name in os.environ if _is_secret_variable(name)
    }
    ordered = sorted(secrets, key=len, reverse=True)
    return {secret: secrets[secret] for secret in ordered if len(secret) >= _MIN_SECRET_LENGTH}


def _is_secret_variable(name: str) -> bool:
    upper_name = name.upper()
    if name in _registered_variables or upper_name.endswith(_SECRET_SUFFIXES):
        return True
    # PARTITION_KEY=customer_id or DB_PASSWORD=postgres: replacing such a word would garble text.
    is_ambiguous = upper_name.endswith(_AMBIGUOUS_SUFFIXES)
    return is_ambiguous and not re.fullmatch(r"[A-Za-z_-]{,19}", os.environ[name].strip())


def redact_secrets(text: str, secrets: Secrets | None = None) -> str:
    """Replace each secret with its variable's name. `secrets` saves a scan of the environment."""
    for secret, replacement in (find_secrets() if secrets is None else secrets).items():
        text = text.replace(secret, replacement)
    return text


def redact_json(data: Any, secrets: Secrets) -> Any:
    """Return a copy of JSON `data` with the `secrets` in its keys and strings replaced."""
    if isinstance(data, dict):
        return {redact_json(key, secrets): redact_json(item, secrets) for key, item in data.items()}
    if isinstance(data, list):
        return [redact_json(item, secrets) for item in data]
    return redact_secrets(data, secrets) if isinstance(data, str) else data
