"""Where the code is running: in a notebook, in a script, or headless."""

import os
import sys
from typing import Any


def get_shell() -> Any:
    """Return the running IPython shell or None, without the cost of importing IPython."""
    module = sys.modules.get("IPython")
    return module.get_ipython() if module else None


def is_in_notebook() -> bool:
    return hasattr(get_shell(), "kernel")


def is_headless() -> bool:
    """Return whether to run everything but draw nothing, as when a notebook is graded."""
    return os.environ.get("TUTOR_HEADLESS", "") not in ("", "0")
