import base64
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import jupytext
import nbformat
import pytest

from tutor.course.catalog import Course
from tutor.course.distribution.release import write_release
from tutor.course.distribution.workspace import update_workspace
from tutor.course.errors import CourseError

pytestmark = pytest.mark.kernel

ROOT = Path(__file__).parents[3]
SECRETS = [
    *("days_late > 3", "a year overdue", "7300", "any number of days", "careful_desk(limit)"),
    *("days_late * 0.20", "Each day costs", "arguments (7)"),
    *('_choice = \\"b', '_choice = "b', "reads the state, and returns", 'matches the key": {'),
    *("either side of the limit", "Names 3 and 4"),
]


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out"


def create_notebook(directory):
    update_workspace(directory, Course(directory / "course"))
    return directory / "01-routing.ipynb"


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_release_has_no_secret_and_no_notebook(example, tmp_path):
    level = example / "routing"
    subprocess.run([sys.executable, "-m", "compileall", "-q", level], check=True)
    for stray in ("lesson-Copy1.md", "hidden.py.bak", ".ipynb_checkpoints/lesson-checkpoint.md"):
        (level / stray).parent.mkdir(exist_ok=True)
        (level / stray).write_text(" ".join(SECRETS))
    write_release(Course(example), tmp_path / "students.zip")
    with zipfile.ZipFile(tmp_path / "students.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert b"def front_desk" in files["students/course/routing/built.json"]
    assert b"BSD" in files["students/binder/graph-tutor/tutor/LICENSE"]
    assert not [n for n in files if n.endswith((".pyc", "hidden.py", "lesson.md", ".ipynb"))]
    assert not [(n, s) for n, data in files.items() for s in SECRETS if s.encode() in data]


def test_outputs_and_unused_attachments_of_a_notebook_lesson_are_dropped(example, output):
    lesson = example / "routing" / "lesson.md"
    notebook = jupytext.read(lesson)
    notebook.cells[0].attachments = {"model.png": {"image/png": "left over"}}
    notebook.cells[1].outputs = [nbformat.v4.new_output("stream", text="left over")]
    notebook.cells[1].metadata["note"] = "left over"
    nbformat.write(notebook, lesson.with_suffix(".ipynb"))
    lesson.unlink()
    write_release(Course(example), output)
    assert "left over" not in create_notebook(output).read_text()

    notebook.cells[1].metadata["nbgrader"] = {"solution": True}
    nbformat.write(notebook, lesson.with_suffix(".ipynb"))
    with pytest.raises(CourseError, match="metadata marks it as a solution"):
        write_release(Course(example), output)


def test_released_package_checks_each_kind_and_finds_listed_files(example, edit_file, output):
    edit_file("level.toml", "title =", 'files = ["data", "rates.py"]\ntitle =')
    edit_file("lesson.md", '("routing")', '("routing")\nfrom rates import RATE')
    edit_file("lesson.md", "## A function", "![A chart](chart.png) `![](not-a-file.png)`")
    edit_file(
        "exercises.py", "cases=[Arguments(10).returns(2.0), Arguments(-1).raises(ValueError)],", ""
    )
    (example / "routing/data/2027").mkdir(parents=True)
    (example / "routing/data/2027/fees.txt").write_text("20 cents a day")
    (example / "routing/rates.py").write_text("RATE = 'the instructor rate'")
    (example / "routing/chart.png").write_bytes(b"pixels")
    write_release(Course(example), output)
    (output / "rates.py").write_text("RATE = 'the student rate'")
    notebook = nbformat.read(create_notebook(output), as_version=4)
    nbformat.validate(notebook)
    assert base64.b64encode(b"pixels").decode() in json.dumps(notebook)

    starters = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    answers = [
        source.replace('return "thank"', 'return "thank" if loan.days_late < 4 else "charge"')
        .replace("    ...", "    return 0")
        .replace('_choice = ""', '_choice = "a"')
        for source in starters
    ]
    last = (
        "level.solution('late-fee')\n"
        "print(tutor.__file__, RATE, (level.file('data') / '2027/fees.txt').read_text())"
    )
    script = (
        "import sys\nfrom IPython import InteractiveShell\n"
        "for cell in sys.argv[1:]: InteractiveShell.instance().run_cell(cell).raise_error()"
    )
    text = subprocess.check_output(
        [sys.executable, "-c", script, *starters, *answers, last],
        cwd=output,
        env=os.environ | {"PYTHONPATH": str(output / "binder" / "graph-tutor")},
        text=True,
    )
    labels = re.findall(r"[○✓✎✗] (Not attempted|Not yet|Passed|Answered):", text)
    assert labels == [*["Not attempted"] * 3, "Passed", "Answered", "Answered"]
    assert "1 of 3 passed, 2 answered" in text
    assert "No solution here" in text
    assert f"{output}/binder" in text
    assert "the instructor rate 20 cents a day" in text


def test_second_release_keeps_the_instructors_additions(example, output):
    (example / "requirements.txt").write_text("pandas>=3\r\nseaborn")
    write_release(Course(example), output)
    for name, line in [("README.md", "Due on Friday\n"), ("requirements.txt", "scipy\n")]:
        (output / name).write_text((output / name).read_text() + line)
    readme = (output / "README.md").read_text()
    (example / "requirements.txt").write_text("pandas>=3.1")
    write_release(Course(example), output)
    assert (output / "README.md").read_text() == readme
    lines = [
        line for line in (output / "requirements.txt").read_text().splitlines() if line[0] != "#"
    ]
    assert lines[0].startswith("./binder/graph-tutor[langgraph")
    assert lines[1:] == ["pandas>=3.1", "scipy"]


@pytest.mark.parametrize(
    "withdraw", [lambda level: level.rename(level.with_name("_exam")), shutil.rmtree]
)
def test_withdrawn_level_leaves_nothing_behind(example, output, withdraw):
    exam = example / "exam"
    exam.mkdir()
    (exam / "level.toml").write_text('slug = "exam"\nnotebook = "02-exam"\ntitle = "Exam"')
    (exam / "lesson.md").write_text("The exam question")
    write_release(Course(example), output)
    create_notebook(output)
    withdraw(exam)
    write_release(Course(example), output)
    assert not [path for path, data in read_files(output).items() if b"The exam question" in data]


@pytest.mark.parametrize("code", ["return 'solved'", "...  # a note"])
def test_edited_notebook_in_the_output_is_neither_released_nor_deleted(example, output, code):
    write_release(Course(example), output)
    path = create_notebook(output)
    path.write_text(path.read_text().replace("    ...", f"    {code}"))
    with pytest.raises(CourseError, match="Move it out of") as raised:
        write_release(Course(example), output)
    assert "--force" not in str(raised.value)
    shutil.move(path, output.parent)
    write_release(Course(example), output)


def test_release_over_that_of_0_1_0_records_its_notebooks(tmp_path):
    shutil.unpack_archive(ROOT / "tests/compatibility/fixtures/0.1.0/stored_files.zip", tmp_path)
    lesson = tmp_path / "course/routing/lesson.md"
    text = lesson.read_text().replace("* 20}", "* 25}").replace("front_desk", "build_desk")
    lesson.write_text(text)
    exercises = tmp_path / "course/routing/exercises.py"
    exercises.write_text(exercises.read_text().replace("front_desk", "build_desk"))
    write_release(Course(tmp_path / "course"), tmp_path / "release")
    assert not list(tmp_path.glob("release/*.ipynb"))
    for name in ("README.md", "binder/postBuild"):
        assert "start ." in (tmp_path / "release" / name).read_text()

    shutil.copy(tmp_path / "submissions/bo.ipynb", tmp_path / "release/01-routing.ipynb")
    updated = create_notebook(tmp_path / "release").read_text()
    assert ("* 25}" in updated, "front_desk" in updated) == (True, False)


@pytest.mark.parametrize("name", ["out", "out.zip"])
def test_failed_write_leaves_the_previous_release(example, tmp_path, monkeypatch, name):
    path = tmp_path / "releases" / name
    write_release(Course(example), path)
    before = read_files(path.parent)

    def fail(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(
        *((zipfile.ZipFile, "write") if path.suffix else (shutil, "copytree")), fail
    )
    with pytest.raises(OSError, match="No space"):
        write_release(Course(example), path)
    assert read_files(path.parent) == before


def test_directory_with_other_files_is_rejected(example):
    with pytest.raises(CourseError, match="students would get those too"):
        write_release(Course(example), example.parent)


@pytest.mark.parametrize("name", ["hidden.py", "built.json", "../course.toml", "."])
def test_private_files_cannot_be_listed(example, edit_file, output, name):
    edit_file("level.toml", "title =", f'files = ["{name}"]\ntitle =')
    with pytest.raises(CourseError, match=r"level\.toml lists"):
        write_release(Course(example), output)
    assert not output.exists()


def test_binder_builds_a_release_as_it_builds_the_project(example, output):
    write_release(Course(example), output)
    *released, last = (output / "binder/postBuild").read_text().splitlines()
    project = (ROOT / "binder/postBuild").read_text().splitlines()
    [difference] = set(released) - set(project)
    assert difference.endswith("-r requirements.txt")
    assert (len(released), last.endswith("start . --no-lab")) == (len(project), True)
    assert (output / "binder/runtime.txt").read_text() == (ROOT / "binder/runtime.txt").read_text()
