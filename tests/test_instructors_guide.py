"""Follows docs/instructors.md word for word, from a wheel, outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.grading.processes import wait_until
from tests.grading.recording import read_table
from tests.grading.review.server_process import press_keys, start_review, wait_until_idle

ROOT = Path(__file__).parent.parent
ACTIVATE = "source .venv/bin/activate\n"
WORKSHEET = """\
Identifier,Full name,Status,Grade,Maximum grade,Last modified (submission),Last modified (grade),\
Feedback comments
Participant 21,Ada Lee,Submitted,,20.00,"Monday, 1 February 2027, 11:59 PM",-,
Participant 22,Bo Wu,Submitted,,20.00,"Wednesday, 3 February 2027, 9:00 AM",-,See me.
Participant 23,Cy Oz,Submitted,,20.00,"Wednesday, 3 February 2027, 9:00 AM",-,
Participant 24,Di Ng,Submitted,,20.00,"Sunday, 31 January 2027, 8:00 PM",-,
Participant 25,Ed Li,No submission,,20.00,-,-,
"""
# For each student: when to charge, when to raise ValueError, the choice, and the written answer.
ANSWERS = {
    "Ada Lee_21": ("loan.days_late >= 4", "days_late < 0", "b", "3 and 4, around the limit."),
    "Bo Wu_22": ("loan.days_late in (4, 10)", "days_late < 0", "a", "3 and 4."),
    "Cy Oz_23": ("loan.days_late > 3", "days_late == -1", "b", "The last free day and the next."),
    "Di Ng_24": None,
}


def write_moodle_download(directory):
    released = (directory / "for-students" / "01-routing.ipynb").read_text("utf-8")
    with zipfile.ZipFile(directory / "submissions.zip", "w") as archive:
        for student, answers in ANSWERS.items():
            notebook = released if answers is None else fill_in_answers(released, *answers)
            archive.writestr(f"{student}_assignsubmission_file/01-routing.ipynb", notebook)
    (directory / "worksheet.csv").write_text(WORKSHEET)


def fill_in_answers(notebook, charge_condition, error_condition, choice, text):
    for starter, answer in {
        r"return \"thank\"": f"return 'charge' if {charge_condition} else 'thank'",
        "    ...": rf"    if {error_condition}: raise ValueError\n    return days_late / 5",
        r"router_input_choice = \"\"": f"router_input_choice = '{choice}'",
        "*Double-click here, and replace this line with your answer.*": text,
    }.items():
        assert notebook.count(starter) == 1, starter
        notebook = notebook.replace(starter, answer)
    return notebook


def score_written_answers(page, url):
    page.goto(url)
    page.wait_for_url("http://127.0.0.1:*/**")
    wait_until_idle(page)
    assert page.locator(".answer").inner_text().strip() == ANSWERS["Ada Lee_21"][3]
    press_keys(page, "f", "c")
    page.keyboard.type("Say why.")
    press_keys(page, "Escape", "1", "Shift+Digit1", "2")
    page.get_by_label("What to review").select_option(label="Needs review")
    page.get_by_text("There is nothing to review").wait_for()


def read_scores(directory):
    rows = read_table(directory / "results" / "grades.csv")
    return [(row["score"], row["max_score"], row["status"], row["late"]) for row in rows]


@pytest.mark.skipif(sys.platform != "linux", reason="The guide's commands are for Linux.")
@pytest.mark.skipif(not shutil.which("uv") and "CI" not in os.environ, reason="It needs uv.")
def test_from_an_empty_directory_to_a_gradebook_and_feedback(tmp_path, page):
    subprocess.run(["uv", "build", "-q", "--wheel", "--out-dir", tmp_path], cwd=ROOT, check=True)
    guide = (ROOT / "docs" / "instructors.md").read_text(encoding="utf-8")
    install, create, release, grade, extend, review, regrade = re.findall(
        r"^```sh\n(.*?)^```", guide, re.S | re.M
    )
    excluded = ("VIRTUAL_ENV", "PYTHONPATH", "UV_PROJECT_ENVIRONMENT")
    environment = {name: value for name, value in os.environ.items() if name not in excluded}
    environment["UV_PYTHON"] = f"{sys.version_info.major}.{sys.version_info.minor}"
    environment["PATH"] += os.pathsep + str(Path(sys.executable).resolve().parent)  # for uv
    environment["BROWSER"] = "sh -c 'echo $0 > opened.tmp && mv opened.tmp opened' %s"

    def run_commands(commands):
        subprocess.run(["bash", "-ec", commands], cwd=tmp_path, env=environment, check=True)

    run_commands(install)
    run_commands(ACTIVATE + create + release)
    for path in (tmp_path / "for-students" / "course").rglob("*.*"):
        for secret in (b"straddle", b"either side of the limit", b"router reads the state"):
            assert secret not in path.read_bytes(), path
    run_commands(ACTIVATE + "tutor start for-students --no-lab")  # as a student does
    write_moodle_download(tmp_path)

    run_commands(ACTIVATE + grade)
    assert [row[0] for row in read_scores(tmp_path)] == ["", "", "", "0"]
    assert [row["Full name"] for row in read_table(tmp_path / "results/gradebook.csv")] == ["Di Ng"]

    run_commands(extend)
    command = ["bash", "-ec", f"{ACTIVATE}exec {review}"]
    with start_review(tmp_path, command, cwd=tmp_path, env=environment) as server:
        wait_until((tmp_path / "opened").exists)
        score_written_answers(page, (tmp_path / "opened").read_text().strip())
        server.stop()
    assert read_scores(tmp_path) == [
        ("10", "10", "graded", "no"),  # 4 + 3 + 1 + 2
        ("4.8", "10", "graded", "yes"),  # 2 + 3 + 0 + 1, less 20% for 33 hours
        ("10", "10", "graded", "no"),  # 4 + 3 + 1 + 2, within the extension
        ("0", "10", "graded", "no"),
    ]

    run_commands(ACTIVATE + regrade)
    assert [row[:2] for row in read_scores(tmp_path)] == [
        ("11", "11"),
        ("5.6", "11"),  # 2 + 4 + 0 + 1, less 20%
        ("10", "11"),  # fails the new case
        ("0", "11"),
    ]
    exercises = read_table(tmp_path / "results" / "exercises.csv")
    assert [row["score"] for row in exercises if row["student"] == "Bo Wu"] == ["2", "4", "0", "1"]
    gradebook = read_table(tmp_path / "results" / "gradebook.csv")
    assert [(row["Identifier"], row["Grade"], row["Feedback comments"]) for row in gradebook] == [
        ("Participant 21", "20", ""),
        ("Participant 22", "10.18", "See me.<p>Say why.</p>"),  # 5.6 / 11 * 20
        ("Participant 23", "18.18", ""),  # 10 / 11 * 20
        ("Participant 24", "0", ""),
    ]
    with zipfile.ZipFile(tmp_path / "results" / "feedback.zip") as archive:
        names = archive.namelist()
        page.set_content(archive.read(names[1]).decode())
    assert names == [f"{student}_assignsubmission_file/feedback.html" for student in ANSWERS]
    feedback = page.locator("main").inner_text()
    for expected in ("5.6 / 11", "is 7 before the penalty and 5.6 after", "Names 3 and 4 (+1)"):
        assert expected in feedback
