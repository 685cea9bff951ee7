import shutil
from pathlib import Path

import pytest


@pytest.fixture
def stored_files(tmp_path, monkeypatch):
    """The working directory, filled with the files that release 0.1.0 wrote."""
    shutil.unpack_archive(Path(__file__).parent / "fixtures/0.1.0/stored_files.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path
