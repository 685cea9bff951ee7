import pytest

from tutor.grading.reporting.output_directory import OutputDirectory
from tutor.grading.results import LEDGER_FILE


def write_files(path, files):
    directory = OutputDirectory(path)
    used_names = [directory.write_file(name, text.encode()) for name, text in files.items()]
    directory.compact_ledger()
    return used_names, directory.notices


def read_files(path):
    return {str(f.relative_to(path)): f.read_text() for f in path.rglob("[!.]*") if f.is_file()}


def test_unedited_files_are_replaced_and_no_other_file_is_removed(tmp_path):
    write_files(tmp_path, {"grades.csv": "1", "feedback/ada.html": "1"})
    assert write_files(tmp_path, {"grades.csv": "2"}) == (["grades.csv"], [])
    assert read_files(tmp_path) == {"grades.csv": "2", "feedback/ada.html": "1"}
    assert write_files(tmp_path, {"feedback/ada.html": "2"}) == (["feedback/ada.html"], [])


def test_edits_are_kept_even_those_to_the_copy(tmp_path):
    write_files(tmp_path, {"grades.csv": "1"})
    (tmp_path / "grades.csv").write_text("mine")
    write_files(tmp_path, {"grades.csv": "2"})
    used_names, (notice,) = write_files(tmp_path, {"grades.csv": "3"})
    assert used_names == ["grades.new.csv"]
    assert "grades.csv was edited" in notice
    (tmp_path / "grades.new.csv").write_text("also mine")
    write_files(tmp_path, {"grades.csv": "4"})
    assert read_files(tmp_path) == {
        "grades.csv": "mine",
        "grades.new.csv": "also mine",
        "grades.new2.csv": "4",
    }


def test_a_file_that_was_there_first_is_kept_and_the_copy_goes_when_it_does(tmp_path):
    (tmp_path / "index.html").write_text("my site")
    write_files(tmp_path, {"index.html": "1"})
    assert read_files(tmp_path) == {"index.html": "my site", "index.new.html": "1"}
    (tmp_path / "index.html").unlink()
    write_files(tmp_path, {"index.html": "2"})
    assert read_files(tmp_path) == {"index.html": "2"}


def test_what_an_interrupted_run_wrote_is_not_taken_for_an_edit(tmp_path):
    write_files(tmp_path, {"a.html": "1", "b.html": "1"})
    with (tmp_path / LEDGER_FILE).open("a") as ledger:
        ledger.write('\n[1, "b.ht')
    OutputDirectory(tmp_path).write_file("a.html", b"2")
    write_files(tmp_path, {"a.html": "3", "b.html": "3"})
    assert read_files(tmp_path) == {"a.html": "3", "b.html": "3"}


def test_a_full_disk_leaves_the_earlier_file(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    write_files(tmp_path, {"grades.csv": "1"})
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr("os.fsync", fail)
        write_files(tmp_path, {"grades.csv": "2"})
    assert read_files(tmp_path) == {"grades.csv": "1"}
    assert write_files(tmp_path, {"grades.csv": "3"}) == (["grades.csv"], [])
