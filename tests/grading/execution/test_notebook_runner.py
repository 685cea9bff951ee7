"""One job on real kernels: what goes wrong in a cell, and the limits."""

import base64
import pickle
import pickletools
from contextlib import closing

import psutil
import pytest

from tests.grading.processes import assert_exited
from tutor.grading.execution import limits, processes
from tutor.grading.execution.errors import KernelStartError
from tutor.grading.execution.jobs import Job, JobStep, KernelSettings
from tutor.grading.execution.launcher import KernelLauncher, create_launcher
from tutor.grading.execution.limits import Limits
from tutor.grading.execution.notebook_runner import run_job
from tutor.grading.notes import describe_job_result
from tutor.grading.planning import PlannedStep

pytestmark = pytest.mark.kernel

SETTINGS = KernelSettings(Limits(cell_timeout=60, memory_mb=768))
SLEEP = "import time; time.sleep(600)"
linux_only = pytest.mark.skipif(not psutil.LINUX, reason="This limit needs Linux.")


@pytest.fixture(scope="module")
def shared_launcher():
    with closing(create_launcher(SETTINGS)) as launcher:
        yield launcher


@pytest.fixture
def launcher(shared_launcher):
    shared_launcher.settings = SETTINGS
    return shared_launcher


def set_limits(launcher, **fields):
    launcher.settings = KernelSettings(Limits(memory_mb=768, **fields))


def run_cells(launcher, *sources, **options):
    return run_job(launcher, Job(tuple(JobStep(source, **options) for source in sources)))


def list_failures(launcher, *sources):
    cells = run_cells(launcher, *sources).failed_cells
    return [(cell.step_index, cell.status, cell.error_type) for cell in cells]


def assert_only_cell_fails(launcher, source, status, error_type=""):
    first, last = run_cells(launcher, "before = 7", source, "raise KeyError(before)").failed_cells
    assert (first.step_index, first.status, first.error_type) == (1, status, error_type)
    assert (last.step_index, last.error_type, last.error_message) == (2, "KeyError", "7")
    return first


@pytest.mark.parametrize(
    ("source", "status", "error_type"),
    [
        ("1 / 0", "error", "ZeroDivisionError"),
        ("def (", "error", "SyntaxError"),
        ("raise ValueError('\\ud800' + 'x' * 10**7)", "error", "ValueError"),
        ("class Odd(Exception):\n    __str__ = None\nraise Odd", "error", "Odd"),
        ("import asyncio\nawait asyncio.sleep(0)\n1 / 0", "error", "ZeroDivisionError"),
        ("input()", "input", "InputBlockedError"),
        ("import getpass; getpass.getpass()", "input", "InputBlockedError"),
        ("exit()", "exit", "SystemExit"),
        ("import sys; sys.exit(0)", "exit", "SystemExit"),
        ("import os; os._exit(0)", "kernel died", ""),
        ("import os; os.abort()", "kernel died", ""),
        ("for n in range(9): open(str(n), 'w').truncate(2**25)", "disk limit", ""),
        pytest.param("bytearray(2**30)", "out of memory", "MemoryError", marks=linux_only),
        pytest.param("open('f', 'w').truncate(2**30)", "error", "OSError", marks=linux_only),
        pytest.param(
            "import tempfile\nfiles = [tempfile.TemporaryFile() for _ in range(9)]\n"
            f"for file in files: file.truncate(2**25)\n{SLEEP}",
            "disk limit",
            "",
            marks=linux_only,
        ),
    ],
)
def test_a_failing_cell_gets_its_status_and_later_cells_run(launcher, source, status, error_type):
    assert_only_cell_fails(launcher, source, status, error_type)


@pytest.mark.parametrize(
    "source",
    [
        "while True: print('x' * 1000)",
        SLEEP,
        "import asyncio; await asyncio.sleep(600)",
        "import asyncio; await asyncio.sleep(0)\nwhile True: pass",
        f"import signal; signal.signal(2, signal.SIG_IGN); {SLEEP}",
    ],
)
def test_a_cell_is_stopped_at_its_timeout(launcher, source):
    set_limits(launcher, cell_timeout=0.5)
    cell = assert_only_cell_fails(launcher, source, "timeout")
    assert cell.kernel_lost == ("SIG_IGN" in source)


def test_error_messages_hold_nothing_that_differs_between_runs(launcher):
    sources = ("raise KeyError(object())", "import os; open(os.path.abspath('a'))", "x = = 1")
    assert [cell.error_message for cell in run_cells(launcher, *sources).cells] == [
        "<object object>",
        "[Errno 2] No such file or directory: '~/work/a'",
        "invalid syntax (line 1)",
    ]


def test_each_cell_has_its_own_timeout(launcher):
    set_limits(launcher, cell_timeout=1)
    assert list_failures(launcher, *["import time; time.sleep(0.4)"] * 4) == []


def test_a_notebook_has_a_total_timeout(launcher, monkeypatch):
    monkeypatch.setattr(limits, "CELL_TIMEOUTS_PER_NOTEBOOK", 1)
    set_limits(launcher, cell_timeout=0.5)
    assert list_failures(launcher, SLEEP, "1 / 0", "1 / 0") == [
        (0, "timeout", ""),
        (1, "skipped", ""),
        (2, "skipped", ""),
    ]


def test_a_job_timeout_stops_everything(launcher):
    set_limits(launcher, job_timeout=0.5)
    assert list_failures(launcher, SLEEP, "1 / 0") == [(0, "timeout", ""), (1, "skipped", "")]


@linux_only
def test_memory_held_by_a_failed_cell_is_freed_for_later_cells(launcher):
    leak = "chunks = []\nwhile True: chunks.append(b'x' * 2**24)"
    assert list_failures(launcher, leak, "more = b'x' * 2**25") == [(0, "out of memory", "")]


@linux_only
def test_packages_preloaded_for_another_notebook_use_none_of_the_memory_limit(launcher):
    reserve = "import mmap; mmap.mmap(-1, 600 * 2**20)"
    assert list_failures(launcher, "# pandas and matplotlib") == []
    assert list_failures(launcher, reserve, reserve.replace("600", "768")) == [
        (1, "error", "OSError")
    ]


def test_installers_do_nothing_and_the_cell_continues(launcher):
    [failure] = run_cells(
        launcher,
        "%pip install -q graph-tutor\n!pip3 install -U x\n%conda install x\nsteps = 1",
        "pip install x",
        "%%capture\nimport sys\n!{sys.executable} -m pip -q install x\nsteps += _exit_code + 1",
        "import subprocess; subprocess.check_call([sys.executable, '-m', 'pip', 'install', 'x'])",
        "raise KeyError(steps)",
    ).failed_cells
    assert (failure.step_index, failure.error_message) == (4, "2")


def test_warnings_and_large_outputs_are_not_failures(launcher):
    result = run_cells(
        launcher,
        "import sys, warnings; warnings.warn('old'); print('\\ud800', file=sys.stderr)",
        "print('x' * 10**7); display('x' * 10**7); 'x' * 10**7",
        "from IPython.display import clear_output; clear_output(); assert len(_) == 10**7",
        "%%time\n# " + "long " * 300_000,
        "pwd",
    )
    assert result.cells == []


def test_a_cell_continues_after_a_statement_that_needs_another_machine(launcher):
    source = "import no_such_module as missing\nused = missing.x\nreached = True"
    [cell] = run_cells(launcher, source, "assert reached").failed_cells
    assert cell.unbound_names == ["missing", "used"]
    assert cell.diagnostics.missing_modules == ["no_such_module"]


def test_a_garbled_message_loses_only_its_cell(launcher):
    garble = (
        "import gc, zmq\n"
        "sockets = [it for it in gc.get_objects() if type(it) is zmq.Socket]\n"
        "[iopub] = [it for it in sockets if it.type == zmq.XPUB]\n"
        f"iopub.send(b'junk'); {SLEEP}"
    )
    set_limits(launcher, cell_timeout=0.5)
    failures = run_cells(launcher, "import os", garble, "raise KeyError(os.__name__)").failed_cells
    assert [(it.step_index, it.status) for it in failures] == [(1, "timeout"), (2, "error")]
    assert failures[1].error_message == "'os'"


@pytest.mark.parametrize(
    "source",
    [
        "import ipywidgets\nwith ipywidgets.Output(): print(1)",
        "import ipywidgets\nipywidgets.interact(lambda size: size, size=(1, 3))",
        "from IPython.display import clear_output, display\nclear_output()\n"
        "display(1, display_id=True).update(2)",
        "%matplotlib inline\n%gui asyncio\n%load_ext autoreload\n%autoreload 2",
        "%%time\ntotal = sum(range(9))",
        "%%capture printed\nprint(1)",
        "%timeit -n1 -r1 len([])\nlen?",
        "import asyncio\ntask = asyncio.create_task(asyncio.sleep(0))\n"
        "async with asyncio.timeout(9): await task",
    ],
)
def test_what_works_in_jupyter_is_no_failure(launcher, source):
    assert list_failures(launcher, source, source) == []


def test_restarts_are_limited(launcher):
    steps = [JobStep("import os; os._exit(0)")] * 50
    result = run_job(launcher, Job(tuple(steps)))
    statuses = [cell.status for cell in result.cells]
    assert statuses == ["kernel died"] * 4 + ["skipped"] * 46
    plan = [PlannedStep(step, index) for index, step in enumerate(steps)]
    assert describe_job_result(result, plan, Limits())[-1].startswith(
        "Cell 5 (`import os; os._exit(0)`) and the cells below it were not run"
    )


def test_printed_text_values_and_plots_are_captured_in_order(launcher):
    plot = "import matplotlib.pyplot as plt\nprint('a', 1)\nplt.plot([1, 2])\nplt.show()\n6 * 7"
    implicit_plot = "plt.bar([1], [2]);"
    first, second = run_cells(launcher, plot, implicit_plot, capture_outputs=True).cells
    text, image, value = first.outputs
    assert (text, value) == ({"text/plain": "a 1\n"}, {"text/plain": "42"})
    for bundle in (image, *second.outputs):
        assert base64.b64decode(bundle["image/png"]).startswith(b"\x89PNG")
    assert len(second.outputs) == 1


def test_an_earlier_plot_is_not_captured_and_captured_output_is_limited(launcher):
    plot = JobStep("import matplotlib.pyplot as plt\nplt.plot([1, 2])")
    flood = JobStep("for n in range(10**5): print(n)", capture_outputs=True)
    [cell] = run_job(launcher, Job((plot, flood))).cells
    [bundle] = cell.outputs
    assert len(bundle["text/plain"]) < 21_000 and "left out" in bundle["text/plain"]


def test_no_kernel_uses_a_real_model(launcher):
    assert not list_failures(
        launcher,
        "import os, tutor\nos.environ['TUTOR_MODEL'] = 'real'",
        "model = tutor.get_model(tutor.ScriptedModel(['scripted']))",
        "assert model.reply([tutor.Message('user', 'hi')], []).content == 'scripted'",
    )


def test_each_kernel_starts_clean_and_leaves_nothing(launcher):
    nest = "import os\nfor _ in range(1200): os.mkdir('d'); os.chdir('d')\nos.mkdir('locked', 0)"
    run_cells(launcher, "import builtins; builtins.left = open('left', 'w')", nest)
    assert not list(launcher.root.glob("*/work"))
    assert list_failures(launcher, "left", "import os; assert not os.listdir()") == [
        (0, "error", "NameError")
    ]


def test_spawned_kernels_run_the_same_cells_and_leave_no_child():
    with closing(KernelLauncher(KernelSettings(sandboxed=False))) as launcher:
        [failure] = run_cells(
            launcher,
            "%pip install x\nimport subprocess, sys",
            f"command = [sys.executable, '-c', {SLEEP!r}]",
            "raise KeyError(subprocess.Popen(command, start_new_session=True).pid)",
        ).failed_cells
    assert_exited(int(failure.error_message))
    assert not launcher.root.exists()


@linux_only
def test_a_dead_fork_server_is_a_grader_error():
    with closing(create_launcher(SETTINGS)) as launcher:
        launcher.server.process.kill()
        with pytest.raises(KernelStartError, match="has exited"):
            run_cells(launcher, "1")


def test_what_a_cluster_receives_and_returns_is_plain_data(launcher, monkeypatch, tmp_path):
    """A pickled WindowsPath, for one, cannot be loaded on Linux."""
    from tutor.course.catalog import Course
    from tutor.grading import grader

    sent = []
    backend = type("Backend", (), {"close": lambda self: None})()
    monkeypatch.setattr(grader, "LocalBackend", lambda settings: sent.append(settings) or backend)
    with grader.open_grader(Course(), private_paths=[tmp_path]):
        job = Job((JobStep("1 / 0"),), helper_files={"data/a.txt": b"1"})
    data = pickle.dumps([sent, job, run_job(launcher, job)], protocol=2)
    classes = [argument for code, argument, _ in pickletools.genops(data) if code.name == "GLOBAL"]
    assert sent[0].private_paths == (str(tmp_path),)
    assert {name.split()[0] for name in classes} == {
        "_codecs",
        "tutor.grading.execution.jobs",
        "tutor.grading.execution.limits",
    }


@linux_only
def test_a_prestarted_fork_server_is_used_once_and_an_unused_one_cleans_up():
    processes.prestart_fork_server()
    unused = processes.acquire_fork_server()
    unused.socket.close()
    assert unused.process.wait() == 0 and not unused.root.exists()

    processes.prestart_fork_server()
    child_pids = {child.pid for child in psutil.Process().children()}
    with closing(create_launcher(SETTINGS)) as launcher:
        assert launcher.server.process.pid in child_pids
        assert list_failures(launcher, "1 / 0") == [(0, "error", "ZeroDivisionError")]
