"""Write the fixtures of one release: `python write_fixtures.py CHECKOUT OUTPUT_DIRECTORY`.

Run it with the Python of a checkout of that release, so that the release writes every byte.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import scenarios

import tutor


def run_tutor(*arguments, cwd):
    subprocess.run([sys.executable, "-m", "tutor", *arguments], cwd=cwd, check=True)


def write_checkpoints(database):
    config = scenarios.get_config(database, "refund")
    scenarios.build_refund_agent([]).invoke(tutor.Chat().say("Refund order 7."), config)
    call = scenarios.build_block_agent().start(scenarios.get_config(database, "call"))
    call.say("no idea")
    call.say("still no idea")


def write_doc_examples(checkout, output_directory):
    output_directory.mkdir()
    for page in [checkout / "README.md", *checkout.glob("docs/*.md")]:
        blocks = re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
        if blocks:
            (output_directory / f"{page.stem}.py").write_text("\n".join(blocks), "utf-8")


def write_course_files(directory):
    run_tutor("new", "course", cwd=directory)
    run_tutor("release", "course", "--out", "release", cwd=directory)
    for solutions, name in ([], "untouched"), (["--solutions"], "solved"):
        run_tutor("build", "--out", f"notebooks/{name}", *solutions, cwd=directory)
        run_tutor("build", "--course", "course", "--out", name, *solutions, cwd=directory)
    (directory / "submissions").mkdir()
    for name, student in ("untouched", "bo"), ("solved", "ana"):
        (directory / name / "01-routing.ipynb").rename(directory / f"submissions/{student}.ipynb")
        (directory / name).rmdir()
    grade = "grade", "submissions", "--course", "course", "--out", "results"
    run_tutor(*grade, cwd=directory)
    with (directory / "results/overrides.csv").open("a", encoding="utf-8") as overrides:
        overrides.write("bo,routing,,1,Shown to me in person.\n")
    run_tutor(*grade, cwd=directory)


def write_progress(directory):
    notebook = json.loads((directory / "notebooks/solved/03-loops.ipynb").read_bytes())
    cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    (directory / "learner").mkdir()
    subprocess.run([sys.executable, "-c", "\n".join(cells)], cwd=directory / "learner", check=True)


def main(checkout, output_directory):
    output_directory.mkdir(parents=True)
    write_doc_examples(checkout, output_directory / "doc_examples")
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        write_checkpoints(directory / "checkpoints.db")
        trace = tutor.record(scenarios.build_retry_graph(), scenarios.Ticket())
        (directory / "trace.json").write_text(json.dumps(trace.data), "utf-8")
        write_course_files(directory)
        write_progress(directory)
        for path in directory.glob("release/**/pyproject.toml"):  # the copy of graph-tutor
            shutil.rmtree(path.parent)
        shutil.make_archive(output_directory / "stored_files", "zip", directory)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
