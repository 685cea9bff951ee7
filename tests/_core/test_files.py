import pytest

from tutor._core.files import open_atomically, write_atomically


def test_failed_write_keeps_the_old_content_and_leaves_no_temporary_file(tmp_path):
    path = tmp_path / "grades.csv"
    write_atomically(path, b"old")
    with pytest.raises(OSError, match="disk full"), open_atomically(path) as file:
        file.write(b"partial")
        raise OSError("disk full")
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_replacing_a_file_keeps_its_permissions_and_links(tmp_path):
    path, link = tmp_path / "grades.csv", tmp_path / "link.csv"
    path.write_bytes(b"old")
    path.chmod(0o600)
    link.symlink_to(path)
    write_atomically(link, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)
    assert link.is_symlink()
