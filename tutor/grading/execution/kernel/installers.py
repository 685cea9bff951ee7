"""Makes package installers do nothing and succeed, since notebooks often begin with one."""

import os
import re
import subprocess
from typing import Any

INSTALLER_MAGICS = ("pip", "uv", "conda", "mamba", "micromamba")

_INSTALL_COMMAND = re.compile(
    rf"\b({'|'.join(INSTALLER_MAGICS)}|apt|apt-get)[\d.]*\s(.{{0,80}}\s)?(install|uninstall|add)\b"
)


def disable_installers() -> None:
    start_process = subprocess.Popen.__init__

    def start_unless_installer(self: Any, args: Any, *positional: Any, **options: Any) -> None:
        words = args if isinstance(args, list | tuple) else [args]
        if _INSTALL_COMMAND.search(" ".join(map(str, words))):
            args, options = "exit 0", options | {"shell": True}
        start_process(self, args, *positional, **options)

    subprocess.Popen.__init__ = start_unless_installer  # type: ignore[method-assign]
    # For calls that bypass Popen, such as os.system, when submissions are trusted.
    os.environ.update(PIP_DRY_RUN="1", PIP_NO_INDEX="1", UV_OFFLINE="1")
