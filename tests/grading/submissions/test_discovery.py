import io
import json
import os
import unicodedata
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tutor._core.errors import TutorError
from tutor.grading.lms.filenames import NamingHints
from tutor.grading.submissions import archives
from tutor.grading.submissions.discovery import open_submissions


def create_zip(files, method=zipfile.ZIP_DEFLATED):
    """`files` maps names to contents. In a list of names, each file holds its own name."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name in files:
            archive.writestr(name, files[name] if isinstance(files, dict) else name)
    return data.getvalue()


@pytest.fixture(params=["zip", "directory"])
def download(request, tmp_path):
    def write_download(files):
        path = tmp_path / "download.zip"
        path.write_bytes(create_zip(files))
        if request.param == "zip":
            return path
        with zipfile.ZipFile(path) as archive:
            archive.extractall(tmp_path / "download")
        return tmp_path / "download"

    return write_download


def list_notebooks(path, *fields, excluded=(), **hints):
    """Return the given fields of each notebook, of its attempt and of its submission."""
    with open_submissions(path, excluded, NamingHints(**hints)) as submissions:
        return [
            tuple(get_field(submission, attempt, notebook, field) for field in fields)
            for submission in submissions
            for attempt in submission.attempts
            for notebook in attempt.notebooks
        ]


def get_field(submission, attempt, notebook, field):
    match field:
        case "content":
            try:
                return notebook.read().decode()
            except TutorError as error:
                return f"refused: {error}"
        case "file":
            return notebook.source
        case "attempt":
            return submission.attempts.index(attempt)
        case "time":
            return attempt.submitted_at and f"{attempt.submitted_at:%Y-%m-%d %H:%M}"
        case "late":
            return attempt.late
        case "helpers":
            return sorted(map(str, attempt.get_helper_files(notebook)))
    return getattr(submission, field)


def test_in_a_plain_directory_the_student_is_the_subdirectory_or_else_the_file(download):
    path = download(["ada/deep/3.ipynb", "ada/4.IPYNB", "bo.ipynb", "cy.v2.ipynb.json", "bo.pdf"])
    assert list_notebooks(path, "student", "content", "student_id", "late", "attempt") == [
        ("ada", "ada/4.IPYNB", "", None, 0),
        ("ada", "ada/deep/3.ipynb", "", None, 0),
        ("bo", "bo.ipynb", "", None, 0),
        ("cy.v2", "cy.v2.ipynb.json", "", None, 0),
    ]


def test_system_and_instructor_files_are_ignored(download):
    path = download(
        [
            "ada/a.ipynb",
            "ada/.ipynb_checkpoints/a-checkpoint.ipynb",
            "ada/.venv/lib/demo.ipynb",
            "ada/course/course.toml",
            "ada/course/loops/lesson.ipynb",
            "__MACOSX/ada/._a.ipynb",
            "._bo.ipynb",
            ".DS_Store",
            "README.md",
            "roster.csv",
            "index.html",
        ]
    )
    assert list_notebooks(path, "student", "file") == [("ada", "ada/a.ipynb")]


def test_every_other_top_level_file_gets_a_row(download):
    path = download(["ada.json", "bo", "cy.txt", "di.ipynb (1)", "ed.Rmd", "fay.tar.gz"])
    assert list_notebooks(path, "student") == [
        (name,) for name in ("ada", "bo", "cy", "di", "ed", "fay")
    ]


def test_a_student_with_no_notebook_gets_the_reason(download):
    path = download({"ada/work.py": "", "bo.pdf": "", "cy/": "", "di.zip": "not a zip"})
    assert list_notebooks(path, "student", "content") == [
        ("ada", "refused: No notebook (.ipynb) was submitted, only work.py."),
        ("bo", "refused: No notebook (.ipynb) was submitted, only bo.pdf."),
        ("cy", "refused: No notebook was submitted: the directory is empty."),
        ("di", "refused: The zip cannot be opened (File is not a zip file). Download it again."),
    ]


def test_canvas(download):
    path = download(
        [
            "leeann_11_501_lab_3_2_final.ipynb",
            "leeann_11_509_lab-1.ipynb",
            "leeann_11_510_printout.pdf",
            "leeann_LATE_12_502_lab.ipynb",
            "núñezjosé_13_text.html",
            "LATE_anon_Xy3aB_503_lab.ipynb",
            "शर्माप्रिया_14_504_lab.ipynb",
        ]
    )
    assert list_notebooks(path, "key", "student", "student_id", "late", "attempt") == [
        ("canvas:anon_Xy3aB", "anon_Xy3aB", "", True, 0),
        ("canvas:11", "leeann", "11", False, 0),
        ("canvas:11", "leeann", "11", False, 0),
        ("canvas:12", "leeann", "12", True, 0),
        ("canvas:13", "núñezjosé", "13", False, 0),
        ("canvas:14", "शर्माप्रिया", "14", False, 0),
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["lab_3_2_ada.ipynb", "lab_3_2_bo.ipynb"],
        ["ada_2026_10_31.ipynb", "bo_2026_11_02.ipynb"],
        ["ada/lab_3_2_final.ipynb", "bo/lab_3_2_final.ipynb"],
    ],
)
def test_names_that_only_look_like_canvas_are_not_merged(download, names):
    students = [(name.split("/")[0].removesuffix(".ipynb"), "") for name in names]
    assert list_notebooks(download(names), "student", "student_id") == students


def test_a_courses_own_file_names_do_not_merge_students(download):
    names = ["lab_3_1_loops.ipynb", "quiz_4_2_agent.ipynb"]
    path = download([f"{student}/{name}" for student in ("ada", "bo") for name in names])
    assert list_notebooks(path, "key") == [("file:ada",)] * 2 + [("file:bo",)] * 2


def test_one_name_like_canvas_does_not_hide_those_with_no_notebook(download):
    path = download(["ada_2026_10_final.ipynb", "bo.pdf", "cy/work.py"])
    assert list_notebooks(path, "student") == [("ada",), ("bo",), ("cy",)]


def test_moodle(download):
    path = download(
        [
            "Ann Lee_21_assignsubmission_file/lab.ipynb",
            "Ann Lee_21_assignsubmission_onlinetext/onlinetext.html",
            "Ann Lee_22_assignsubmission_file_/sub/lab.ipynb",
            "Bo Wu_23_assignsubmission_file_lab_1_2_x.ipynb",
            "Cy Oz_24_assignsubmission_onlinetext/onlinetext.html",
            ". Sukarno_25_assignsubmission_file/lab.ipynb",
        ]
    )
    assert list_notebooks(path, "key", "student") == [
        ("moodle:25", ". Sukarno"),
        ("moodle:21", "Ann Lee"),
        ("moodle:22", "Ann Lee"),
        ("moodle:23", "Bo Wu"),
        ("moodle:24", "Cy Oz"),
    ]


def test_a_file_name_inside_a_students_directory_does_not_change_the_owner(download):
    path = download(["Ann Lee_21_assignsubmission_file/Bo_23_assignsubmission_file_lab.ipynb"])
    assert list_notebooks(path, "key") == [("moodle:21",)]


def test_blackboard(download):
    path = download(
        {
            "Lab_3_a_lee_attempt_2026-10-01-09-00-00.txt": "\ufeffName: Ann Lee (a_lee)\r\nAss...",
            "Lab_3_a_lee_attempt_2026-10-01-09-00-00_lab.ipynb": "first",
            "Lab_3_a_lee_attempt_2026-10-02-08-00-00_lab.ipynb": "second",
            "Lab_3_b_lee_attempt_2026-10-01-10-00-00_lab.ipynb": "no receipt",
            "Lab_3_b_lee_attempt_2026-10-03-10-00-00_lab.pdf": "",
        }
    )
    assert list_notebooks(path, "student", "student_id", "time", "content") == [
        ("Ann Lee", "a_lee", "2026-10-01 09:00", "first"),
        ("Ann Lee", "a_lee", "2026-10-02 08:00", "second"),
        ("b_lee", "b_lee", "2026-10-01 10:00", "no receipt"),
        (
            "b_lee",
            "b_lee",
            "2026-10-03 10:00",
            "refused: No notebook (.ipynb) was submitted, only "
            "Lab_3_b_lee_attempt_2026-10-03-10-00-00_lab.pdf.",
        ),
    ]


def test_brightspace(download):
    path = download(
        [
            "index.html",
            "31-900 - Ann Lee-Wu - Dec 5, 2024 1149 AM - lab - copy.ipynb",
            "31-900 - Ann Lee-Wu - Dec 5, 2024 120 PM/lab.ipynb",
            "31-900 - Ann Lee-Wu - Dec 5, 2024 1205\u202fAM - lab.ipynb",
            "32-900 - Bo Wu - 05 December, 2024 1730 - lab.ipynb",
            "33-900 - Cy Oz - 5 août 2024 1730 - lab.ipynb",
        ]
    )
    assert list_notebooks(path, "student", "student_id", "time") == [
        ("Ann Lee-Wu", "31", "2024-12-05 00:05"),
        ("Ann Lee-Wu", "31", "2024-12-05 11:49"),
        ("Ann Lee-Wu", "31", "2024-12-05 13:20"),
        ("Bo Wu", "32", "2024-12-05 17:30"),
        ("Cy Oz", "33", "2024-08-05 17:30"),
    ]


def test_several_downloads_in_one_directory_and_a_notebook_that_came_by_mail(download):
    path = download(
        {
            "week1.zip": create_zip(["ada_1_110_a.ipynb", "bo_2_111_a.ipynb"]),
            "week2/ada_1_120_b.ipynb": "",
            "week2/bo_2_121_work.zip": create_zip(["work/b.ipynb", "__MACOSX/work/._b.ipynb"]),
            "week2/cy.ipynb": "",
        }
    )
    assert list_notebooks(path, "key", "content") == [
        ("canvas:1", "ada_1_110_a.ipynb"),
        ("canvas:1", ""),
        ("canvas:2", "bo_2_111_a.ipynb"),
        ("canvas:2", "work/b.ipynb"),
        ("file:cy", ""),
    ]


def test_a_zipped_directory_reads_like_the_directory(tmp_path):
    (tmp_path / "a.zip").write_bytes(create_zip(["./class/ada.ipynb", "class\\bo\\lab.ipynb"]))
    assert list_notebooks(tmp_path / "a.zip", "student") == [("ada",), ("bo",)]


def test_one_notebook(tmp_path):
    (tmp_path / "ada_7_8_lab.ipynb").write_text("{}")
    assert list_notebooks(tmp_path / "ada_7_8_lab.ipynb", "student_id", "content") == [("7", "{}")]


def test_decomposed_unicode_names_are_normalized(download):
    path = download([unicodedata.normalize("NFD", "José/lab.ipynb")])
    assert list_notebooks(path, "student") == [("Jos\u00e9",)]


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_zip_names_whose_encoding_is_not_stated(tmp_path, encoding):
    name = "José.ipynb".encode(encoding)
    placeholder = "x" * len(name)
    (tmp_path / "a.zip").write_bytes(
        create_zip({placeholder: ""}).replace(placeholder.encode(), name)
    )
    assert list_notebooks(tmp_path / "a.zip", "student") == [("José",)]


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="other systems refuse such names")
def test_file_names_that_are_not_text_stay_apart(tmp_path):
    for name in (b"Ren\xe9.ipynb", b"Ren\xe8.ipynb"):
        (tmp_path / os.fsdecode(name)).touch()
    assert list_notebooks(tmp_path, "student") == [("Ren\\xe8",), ("Ren\\xe9",)]


@pytest.mark.parametrize("name", ["../x.ipynb", "a/../../x.ipynb", "/x.ipynb", "C:\\x.ipynb"])
def test_a_zip_with_a_path_outside_itself_is_refused(tmp_path, name):
    (tmp_path / "bo.zip").write_bytes(create_zip([name]))
    with pytest.raises(TutorError, match=r"bo\.zip was refused.*path outside itself"):
        list_notebooks(tmp_path / "bo.zip")
    (tmp_path / "ada.ipynb").write_text("fine")
    (ada,), (bo,) = list_notebooks(tmp_path, "content")
    assert ada == "fine"
    assert "path outside itself" in bo


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_MEMBER_COUNT", 2, "3 files, and the limit is 2"),
        ("MAX_EXTRACTED_BYTES", 2**20, "to 3 MB"),
    ],
)
def test_a_zip_over_a_limit_is_refused(tmp_path, monkeypatch, limit, value, message):
    monkeypatch.setattr(archives, limit, value)
    (tmp_path / "a.zip").write_bytes(create_zip({f"{n}.ipynb": " " * 2**20 for n in range(3)}))
    with pytest.raises(TutorError, match=message):
        list_notebooks(tmp_path / "a.zip")


def test_too_large_a_notebook_or_too_many_cost_only_that_student(download, monkeypatch):
    monkeypatch.setattr(archives, "MAX_FILE_BYTES", 2**20)
    files = {"ada.ipynb": "fine", "bo.ipynb": " " * 2**21}
    ada, bo, cy = list_notebooks(
        download(files | {f"cy/{n}.ipynb": "" for n in range(101)}), "content"
    )
    assert ada == ("fine",)
    assert "2.0 MB, and the limit is 1 MB" in bo[0]
    assert "101 notebooks" in cy[0]


def test_a_damaged_or_unsupported_member_gives_a_reason(tmp_path):
    stored = create_zip({"lab.ipynb": "original"}, zipfile.ZIP_STORED)
    (tmp_path / "ada.zip").write_bytes(stored.replace(b"original", b"modified"))
    (tmp_path / "bo.zip").write_bytes(create_zip(["lab.ipynb"], zipfile.ZIP_BZIP2))
    (ada,), (bo,) = list_notebooks(tmp_path, "content")
    assert "damaged" in ada
    assert "compression" in bo


def test_links_are_not_followed(tmp_path):
    (tmp_path / "solution.ipynb").write_text("secret")
    (tmp_path / "class/ada").mkdir(parents=True)
    (tmp_path / "class/ada/lab.ipynb").symlink_to(tmp_path / "solution.ipynb")
    (tmp_path / "class/bo").symlink_to(tmp_path)
    refused = ("refused: It is a link, and links are not followed.",)
    assert list_notebooks(tmp_path / "class", "content") == [refused, refused]


def test_results_inside_the_directory_are_not_a_student(tmp_path):
    for name in ("out/index.html", "last-week/.written.jsonl", "last-week/grades.csv", "a.ipynb"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_notebooks(tmp_path, "student", excluded=[tmp_path / "out"]) == [("a",)]
    with pytest.raises(TutorError, match="its own directory"):
        list_notebooks(tmp_path, excluded=[tmp_path])


def test_nothing_to_grade_is_an_error(tmp_path):
    with pytest.raises(TutorError, match="contains no submissions"):
        list_notebooks(tmp_path)
    with pytest.raises(TutorError, match="no file or directory"):
        list_notebooks(tmp_path / "typo")


def test_threads_can_read_more_zips_than_stay_open(tmp_path):
    for n in range(40):
        (tmp_path / f"{n}.zip").write_bytes(create_zip({"lab.ipynb": str(n)}))
    with open_submissions(tmp_path) as submissions, ThreadPoolExecutor(4) as pool:
        contents = list(
            pool.map(lambda s: s.attempts[0].notebooks[0].read().decode(), submissions * 3)
        )
    assert contents == [s.student for s in submissions] * 3


@pytest.mark.parametrize(
    "names",
    [
        ["ann_11_501_03-loops.ipynb", "ann_11_502_03-loops-Copy1.ipynb"],
        ["bowu_7_901_work (1).ipynb", "bowu_7_900_work.ipynb"],
        ["bowu_7_901_Untitled.ipynb", "bowu_7_900_03-loops-1.ipynb"],
    ],
)
def test_canvas_attachment_ids_do_not_order_attempts(download, names):
    notebooks = list_notebooks(download(names), "key", "attempt", notebook_names=["03-loops.ipynb"])
    assert notebooks == [(f"canvas:{names[0].split('_')[1]}", 0)] * 2


@pytest.mark.parametrize(
    "names",
    [
        ["pizza_3_101_ada.ipynb", "pizza_3_102_bo.ipynb"],
        ["cs_50_1_ada.ipynb", "cs_50_2_bo.ipynb", "cs_51_3_cy.ipynb"],
    ],
)
def test_ambiguous_names_are_refused_until_an_option_or_the_gradebook_decides(download, names):
    path = download(names)
    with pytest.raises(TutorError, match=f"{names[0]} and {names[1]} .*--lms canvas.*--lms none"):
        list_notebooks(path)
    students = [(name.removesuffix(".ipynb"),) for name in names]
    assert list_notebooks(path, "student", lms="none") == students
    keys = [(f"canvas:{name.split('_')[1]}",) for name in names]
    assert list_notebooks(path, "key", lms="canvas") == keys
    assert list_notebooks(path, "key", student_keys=keys[0]) == keys


@pytest.mark.parametrize("prefix", ["lab_3", "hw2_7"])
def test_files_named_after_an_assignment_are_not_one_canvas_student(download, prefix):
    students = [f"{prefix}_101_ada", f"{prefix}_102_bo"]
    path = download([f"{student}.ipynb" for student in students])
    assert list_notebooks(path, "student") == [(student,) for student in students]


@pytest.mark.parametrize("groups", [("lab1", "lab2"), ("week3", "team4")])
def test_canvas_groups(download, groups):
    path = download([f"{groups[0]}_11_502_x.ipynb", f"{groups[1]}_12_503_x.ipynb"])
    assert set(list_notebooks(path, "student", "student_id")) == {
        (groups[0], "11"),
        (groups[1], "12"),
    }


def test_a_later_canvas_download_is_a_later_attempt(download):
    names = ["ada_1_110_a.ipynb", "bo_2_111_a.ipynb"]
    path = download([*(f"old/{n}" for n in names), "new/ada_LATE_1_120_a.ipynb", f"new/{names[1]}"])
    assert list_notebooks(path, "student", "attempt", "late")[:2] == [
        ("ada", 0, False),
        ("ada", 1, True),
    ]


def test_brightspace_variants(download):
    path = download(
        [
            "31-900 - Ann Lee- Dec 5, 2026 1149 AM - x.ipynb",
            "31-900 - Ann Lee- Dec 6, 2026 905 PM - x.ipynb",
            "1-9 - N0123456 - Bo Wu- 5 December 2026 1149 AM - x.ipynb",
            "1-9 - N0123456 - Bo Wu- 4 December 2026 1149 AM - x - 2026.ipynb",
            "2-9 - 77123 - Cy Oz-Li - 2026-12-05 0930/x.ipynb",
            "3-9 - Di Ng - 5 Desemba 2026 1000 - x.ipynb",
            "3-9 - Di Ng - 6 Desemba 2026 1000 - x.ipynb",
        ]
    )
    assert list_notebooks(path, "student", "student_id", "attempt", "time") == [
        ("Ann Lee", "31", 0, "2026-12-05 11:49"),
        ("Ann Lee", "31", 1, "2026-12-06 21:05"),
        ("Bo Wu", "1", 0, "2026-12-04 11:49"),
        ("Bo Wu", "1", 1, "2026-12-05 11:49"),
        ("Cy Oz-Li", "2", 0, "2026-12-05 09:30"),
        ("Di Ng", "3", 0, None),
        ("Di Ng", "3", 0, None),
    ]


@pytest.mark.parametrize(
    "pattern",
    [
        "ada/{}",
        "ada/work/{}",
        "ada_11_50{index}_{}",
        "Ada_21_assignsubmission_file/{}",
        "Ada_21_assignsubmission_file_{}",
        "Lab_ada_attempt_2026-10-01-09-00-00_{}",
        "31-900 - Ada - Dec 5, 2026 1149 AM - {}",
    ],
)
def test_helper_files_lose_the_prefix_of_the_lms(download, pattern):
    names = ["lab.ipynb", "helpers.py", "data_2.csv"]
    path = download([pattern.format(name, index=index) for index, name in enumerate(names)])
    assert list_notebooks(path, "helpers") == [(["data_2.csv", "helpers.py"],)]


def test_a_helper_that_canvas_renamed_is_also_under_its_first_name(download):
    path = download(["ada_11_501_lab-1.ipynb", "ada_11_502_helpers-1.py"])
    assert list_notebooks(path, "helpers") == [(["helpers-1.py", "helpers.py"],)]


def test_a_single_notebook_gets_the_files_beside_it_that_it_uses(download):
    notebook = json.dumps(["import os\nfrom helpers import f\n", 'open("data/a.csv")'])
    files = {
        "ada.ipynb": notebook,
        "helpers.py": "",
        "more.py": "",
        "data/a.csv": "",
        "grades.csv": "",
    }
    assert list_notebooks(download(files), "student", "helpers", "review_reason") == [
        ("ada", ["data/a.csv", "helpers.py", "more.py"], "")
    ]


def test_a_module_among_several_students_notebooks_needs_review(download):
    path = download({"ada.ipynb": "import helpers", "bo.ipynb": "", "helpers.py": "", "cy.py": ""})
    ada, bo, cy = list_notebooks(path, "student", "helpers", "review_reason")
    assert ada[:2] == ("ada", ["helpers.py"])
    assert "imports helpers.py" in ada[2]
    assert (bo, cy[0]) == (("bo", [], ""), "cy")
