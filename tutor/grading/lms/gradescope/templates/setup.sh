#!/usr/bin/env bash
# Gradescope runs this once, to build its image. uv brings a Python that the image may lack.
set -euo pipefail
umask 022
root="${AUTOGRADER_ROOT:-/autograder}"
export PATH="$PATH:$root/uv/bin" UV_PYTHON_INSTALL_DIR="$root/python"

if ! command -v uv; then
    python3 -m pip --version || { apt-get update && apt-get install -y python3-pip; }
    python3 -m pip install --target "$root/uv" uv
fi
uv venv --python "$(cat "$root/source/python-version")" "$root/venv"
uv pip install --python "$root/venv" --compile-bytecode -r "$root/source/requirements.txt"
# Where Landlock is unavailable, notebooks run as an unprivileged user, who needs to read these.
chmod a+x "$root" "$root/source"
chmod -R a+rX "$root/source/lib"
