import shutil

import pytest

from tutor.course.authoring.scaffold import create_course
from tutor.course.baseline import build_baseline
from tutor.course.catalog import Course


@pytest.fixture(scope="session")
def built_example(tmp_path_factory):
    directory = tmp_path_factory.mktemp("example")
    create_course(directory)
    build_baseline(Course(directory).get_level("routing"))
    return directory


@pytest.fixture
def example(built_example, tmp_path):
    """A private copy of the course that `tutor new` creates."""
    return shutil.copytree(built_example, tmp_path / "source")


@pytest.fixture
def edit_file(example):
    def edit_file(name, old, new):
        path = example / "routing" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    return edit_file
