import shutil
import zipfile

import pytest

from tests.lab import serve
from tutor.course.catalog import Course
from tutor.course.checking.progress import Progress
from tutor.course.distribution.transfer import download_work, restore_work
from tutor.course.distribution.workspace import update_workspace
from tutor.course.errors import CourseError


def append_comment(path, comment):
    path.write_text(
        path.read_text().replace("# exercise: give-up", f"# exercise: give-up\\n# {comment}")
    )


def test_work_moves_to_a_new_session(tmp_path, monkeypatch):
    first, second = tmp_path / "first", tmp_path / "second"
    for workspace, exercise in [(first, "give-up"), (second, "hand-over")]:
        update_workspace(workspace, Course())
        append_comment(workspace / "03-loops.ipynb", workspace.name)
        Progress(workspace).record_status("loops", exercise, "passed")
    (first / "helpers.py").write_text("LIMIT = 2")
    monkeypatch.chdir(first)
    download_work()
    shutil.copy(first / "my-work.zip", second / "my-work (1).zip")
    monkeypatch.chdir(second)
    restore_work()
    assert "# first" in (second / "03-loops.ipynb").read_text()
    assert (second / "helpers.py").read_text() == "LIMIT = 2"
    [backup] = second.glob("backups/*")
    assert "# second" in backup.read_text()
    assert Progress(second).get_statuses("loops") == {"give-up": "passed", "hand-over": "passed"}


def test_missing_damaged_and_foreign_archives_change_nothing(tmp_path, monkeypatch):
    (workspace := tmp_path / "work").mkdir()
    monkeypatch.chdir(workspace)
    with pytest.raises(CourseError, match="Drag the file"):
        restore_work()
    (workspace / "my-work.zip").write_bytes(b"PK")
    with pytest.raises(CourseError, match="still uploading"):
        restore_work()
    with zipfile.ZipFile(workspace / "my-work.zip", "w") as archive:
        for name in ("../outside.py", str(tmp_path / "absolute.py"), "course/a/exercises.py"):
            archive.writestr(name, "")
    with pytest.raises(CourseError, match="holds no notebooks"):
        restore_work()
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["my-work.zip"]


def test_link_downloads_the_archive_in_jupyterlab(tmp_path, page):
    workspace = tmp_path / "work"
    update_workspace(workspace, Course())
    with serve(workspace) as server:
        notebook = server.open(page, "03-loops.ipynb")
        notebook.edit("check-give-up", "import tutor; tutor.download_work()")
        notebook.run("check-give-up")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download my-work.zip").click()
        with zipfile.ZipFile(download.value.path()) as archive:
            assert archive.namelist() == [level.notebook for level in Course().levels]
