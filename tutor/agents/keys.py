"""API keys stay in the environment, because traces, checkpoints and notebooks get shared."""

import os
import re

from tutor._core.redaction import register_secret_variable
from tutor.agents.errors import ModelError


def register_key_variable(variable: str) -> None:
    # The error omits the value: it may be the key itself, pasted by mistake.
    if not re.fullmatch(r"[A-Z][A-Z0-9_]*", variable):
        raise ModelError(
            "key_variable is the name of an environment variable, in capitals, such as "
            '"OPENAI_API_KEY". Never write the key itself in a cell.'
        )
    register_secret_variable(variable)


def read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        raise ModelError(
            f"The environment variable {variable} holds no key. Set it before you start Jupyter, "
            f'or run: import os, getpass; os.environ["{variable}"] = getpass.getpass()'
        )
    if not re.fullmatch(r"[!-~]+", key):
        raise ModelError(
            f"The key in {variable} contains a space or a non-ASCII character. Copy it again."
        )
    return key
