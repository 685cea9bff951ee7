"""Each command at its usual size and at ten times that, as a whole process."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import chdir
from pathlib import Path

from tests.benchmarks.bench_course import measure_seconds
from tests.benchmarks.bench_grading import Edition, write_class
from tests.benchmarks.release import ROOT
from tests.lab import LAB, serve

TUTOR = [sys.executable, "-m", "tutor"]
LEVEL = Edition(ROOT, "errors")


def measure_command(line):
    return measure_seconds(subprocess.run, [*TUTOR, *line.split()], check=True, capture_output=True)


def measure_server_start(directory, arguments):
    start_time = time.perf_counter()
    with serve(directory.resolve(), arguments):
        return time.perf_counter() - start_time


def measure_authoring(level_count):
    measure_command("new source")
    for number in range(2, level_count + 1):
        copy = shutil.copytree("source/routing", f"source/routing{number}")
        for path in (Path(copy, "level.toml"), Path(copy, "lesson.md")):
            path.write_text(path.read_text().replace('routing"', f'routing{number}"'))
    return {
        "verify": measure_command("verify source"),
        "build": measure_command("build --course source --out built"),
        "release": measure_command("release source --out students"),
        "gradescope": measure_command("gradescope --course source --level routing"),
        "start, until it serves": measure_server_start(Path("students"), [*TUTOR, "start"]),
        "reset": measure_command("reset routing students"),
    }


def measure_grading(student_count):
    """The download is Canvas's, with a gradebook to fill."""
    write_class(LEVEL, Path(), LEVEL.notebook_path.read_bytes(), student_count)
    rows = ["Student,ID,Section,Lab (1)", "Points Possible,,,10"]
    paths = sorted(Path("submitted").rglob("*.ipynb"))
    with zipfile.ZipFile("download.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for index, path in enumerate(paths, 1000):
            archive.write(path, f"leeann_{index}_5{index}_{path.name}")
            rows.append(f'"Lee, Ann",{index},A,')
    Path("sheet.csv").write_text("\n".join(rows))
    grade = "grade download.zip --out out --gradebook sheet.csv --column Lab"
    return {
        "grade, with a gradebook": measure_command(grade),
        "grade again": measure_command(grade),
        "grade --student": measure_command(f"grade {paths[1]} --out out --student 1000"),
        "review --update-reports": measure_command("review out --update-reports"),
    }


def measure_check(cell_count):
    notebook = json.loads(LEVEL.notebook_path.read_bytes())
    output = {"output_type": "stream", "name": "stdout", "text": "a line of output\n" * 500}
    for index in range(cell_count):
        cell = {"cell_type": "code", "metadata": {}, "outputs": [output], "execution_count": 1}
        notebook["cells"].append(cell | {"source": f"total_{index} = sum(range({index}))"})
    Path("own.ipynb").write_text(json.dumps(notebook))
    return {"check": measure_command("check own.ipynb")}


def main():
    os.environ.pop("TUTOR_HEADLESS", None)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"tutor --help {statistics.median(measure_command('--help') for _ in range(5)):.2f} s")
    with tempfile.TemporaryDirectory() as name, chdir(name):
        print(f"tutor new {measure_command('new course'):.2f} s")
        lab_seconds = statistics.median(measure_server_start(Path(), LAB) for _ in range(3))
        print(f"jupyter lab alone, until it serves {lab_seconds:.2f} s")
    for measure, usual_size, unit in (
        (measure_authoring, 3, "levels"),
        (measure_grading, 30, "students"),
        (measure_check, 30, "cells of one's own"),
    ):
        times = []
        for size in (usual_size, 10 * usual_size):
            with tempfile.TemporaryDirectory() as name, chdir(name):
                times.append(measure(size))
        print(f"With {usual_size} and {10 * usual_size} {unit}:")
        for command, seconds in times[0].items():
            print(f"  tutor {command:28}{seconds:7.2f} s{times[1][command]:7.2f} s", flush=True)


if __name__ == "__main__":
    main()
