"""Generates a class's download for a built-in level, with the harmless things that students do."""

import copy
import json
from dataclasses import dataclass

from tutor.course.authoring.notebooks import render_notebook
from tutor.course.baseline import load_baseline

# Where each LMS puts a student's file. `index` is the student's, and `serial` the file's.
NAMINGS = {
    "directories": "{name}/{file}",
    "canvas": "{name}_{index}_{serial}_{file}",
    "moodle": "{name}_{index}_assignsubmission_file/{file}",
    "blackboard": "Lab_{name}_attempt_2027-01-05-09-00-00_{file}",
    "brightspace": "{index}-900 - {name} - Jan 5, 2027 900 AM - {file}",
}
EXTRA_FILES = {
    "notes.txt": b"Remember to ask about reducers.",
    "helpers.py": b"def unused(): return 1",
    "tutor.py": b"raise SystemExit",
    "data.csv": b"a,b\n1,2\n",
}
SCRATCH_CELLS = (
    "print('hello')",
    "%pip install graph-tutor",
    "from google.colab import drive\ndrive.mount('/content')",
    "scratch = [n * n for n in range(3)]\nscratch",
    "undefined_scratch_name",
    "this is not Python",
)


def create_cell(source, cell_type="code"):
    return {"cell_type": cell_type, "source": source, "metadata": {}}


def find_cells(notebook, *prefixes):
    return [cell for cell in notebook["cells"] if cell.get("id", "").startswith(prefixes)]


def insert_anywhere(notebook, cell, generator, start=0):
    notebook["cells"].insert(generator.randint(start, len(notebook["cells"])), cell)


def copy_check(notebook, level, generator):
    for cell in generator.choices(find_cells(notebook, "check-") or [create_cell("")], k=2):
        insert_anywhere(notebook, create_cell(cell["source"]), generator)


def move_checks(notebook, level, generator):
    for cell in find_cells(notebook, "check-"):
        if generator.random() < 0.5:
            notebook["cells"].remove(cell)
            insert_anywhere(notebook, cell, generator)


def delete_checks(notebook, level, generator):
    for cell in find_cells(notebook, "check-", "help-"):
        if generator.random() < 0.5:
            notebook["cells"].remove(cell)


def delete_provided_cells(notebook, level, generator):
    probability = generator.choice([0.1, 0.5, 1])
    for cell in find_cells(notebook, "cell-"):
        if generator.random() < probability:
            notebook["cells"].remove(cell)


def correct_further_down(notebook, level, generator):
    """Leave the starter in an answer cell, and write the answer in a new cell below."""
    cell = generator.choice(find_cells(notebook, "answer-"))
    starter = load_baseline(level).exercises[cell["id"].removeprefix("answer-")].starter
    answer, cell["source"] = "".join(cell["source"]), starter
    start = notebook["cells"].index(cell) + 1
    if answer != starter:
        insert_anywhere(notebook, create_cell(answer.partition("\n")[2]), generator, start)


def add_scratch_cells(notebook, level, generator):
    insert_anywhere(notebook, create_cell(generator.choice(SCRATCH_CELLS)), generator)
    insert_anywhere(notebook, create_cell("My notes.", "markdown"), generator)


def strip_ids(notebook, level, generator):
    for cell in notebook["cells"]:
        cell.pop("id", None)


def strip_metadata(notebook, level, generator):
    notebook["metadata"] = {}


HABITS = (
    correct_further_down,
    copy_check,
    move_checks,
    delete_checks,
    delete_provided_cells,
    add_scratch_cells,
    strip_ids,
    strip_metadata,
)


@dataclass(frozen=True)
class SimulatedStudent:
    name: str
    expected_score: float | None  # None if some answers are the level's sample answers
    habits: list[str]


def write_download(directory, course, level, naming, kinds, generator):
    """Write one student for each of `kinds`: "solved", "untouched" or "mixed"."""
    solved, untouched = (json.loads(render_notebook(course, level, it)) for it in (True, False))
    max_score = load_baseline(level).max_score
    students = []
    for index, kind in enumerate(kinds, 11):
        notebook = copy.deepcopy(untouched if kind == "untouched" else solved)
        if kind == "mixed":
            _use_sample_answers(notebook, level, generator)
        habits = [habit for habit in HABITS if generator.random() < 0.5]
        for habit in habits:
            habit(notebook, level, generator)
        files = {name: it for name, it in EXTRA_FILES.items() if generator.random() < 0.3}
        files[generator.choice([level.notebook, "my work.ipynb"])] = json.dumps(notebook).encode()
        if generator.random() < 0.2:
            files[level.notebook.replace(".ipynb", "-Copy1.ipynb")] = json.dumps(untouched).encode()
        name = "student" + "".join(chr(ord("a") + int(digit)) for digit in str(index))
        for serial, (file, content) in enumerate(files.items(), index * 100):
            path = directory / NAMINGS[naming].format(
                name=name, index=index, serial=serial, file=file
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        expected_score = {"solved": max_score, "untouched": 0}.get(kind)
        students.append(SimulatedStudent(name, expected_score, [it.__name__ for it in habits]))
    return students


def _use_sample_answers(notebook, level, generator):
    samples = level.load_variable("answers", "ANSWERS", {})
    for cell in find_cells(notebook, "answer-"):
        choices = samples.get(cell["id"].removeprefix("answer-"))
        if choices and generator.random() < 0.5:
            cell["source"] = generator.choice(choices).build_source("".join(cell["source"]))
