from tutor.course.checking.progress import Progress


def test_a_progress_file_that_was_truncated_loses_only_that_line(tmp_path):
    progress = Progress(tmp_path)
    progress.record_status("loops", "a", "passed")
    progress.record_status("loops", "b", "passed")
    progress.path.write_bytes(progress.path.read_bytes()[:-9])
    progress.record_status("loops", "c", "failed")
    assert Progress(tmp_path).get_statuses("loops") == {"a": "passed", "c": "failed"}


def test_progress_that_cannot_be_saved_says_so(tmp_path):
    (tmp_path / ".tutor").touch()
    progress = Progress(tmp_path)
    assert "could not be saved" in progress.record_status("loops", "a", "passed")
    assert progress.get_statuses("loops") == {"a": "passed"}


def test_reset_clears_one_level(tmp_path):
    progress = Progress(tmp_path)
    progress.record_status("loops", "a", "passed")
    progress.record_status("line", "a", "passed")
    progress.reset_level("loops")
    progress.record_status("loops", "a", "failed")
    assert progress.get_statuses("loops") == {"a": "failed"}
    assert progress.get_statuses("line") == {"a": "passed"}
