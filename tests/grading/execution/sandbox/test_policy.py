"""The sandbox, tested from real kernels on files, listeners and processes that the tests create."""

import os
import socket
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tests.grading.processes import HAS_SANDBOX, assert_exited
from tutor.grading.execution import limits, processes
from tutor.grading.execution.backends.local import LocalBackend
from tutor.grading.execution.errors import SandboxUnavailableError
from tutor.grading.execution.jobs import Job, JobStep, KernelSettings
from tutor.grading.execution.limits import Limits

pytestmark = [
    pytest.mark.kernel,
    pytest.mark.skipif(not HAS_SANDBOX, reason="This machine has no Landlock."),
]

LANDLOCK_VERSION = "import landlockpy._syscall as calls; calls.abi_version = lambda: {}"
# A real seccomp filter, as a container would install.
BLOCK_LANDLOCK = """
import errno, seccompy
rules = seccompy.Filter(default=seccompy.Action.ALLOW)
rules.errno("landlock_create_ruleset", errno.{})
rules.load()
"""
NO_SECCOMP = "import seccompy; seccompy.supported = lambda: False"
# Another user cannot follow a link to Python through root's home directory.
SWITCH_USER = {"TUTOR_SWITCH_USER": "1", "PYTHONHOME": str(Path(sys.base_prefix).resolve())}


def open_backend(prelude, settings=None, **environment):
    """Return a backend whose fork server runs `prelude` first."""
    source = f"{prelude}\nfrom tutor.grading.execution.kernel.fork_server import main; main()"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(processes, "FORK_SERVER_COMMAND", [*processes.PYTHON_COMMAND, "-c", source])
        for name, value in (environment | {"PLANTED_SECRET": "swordfish"}).items():
            patch.setenv(name, value)
        return closing(LocalBackend(settings or KernelSettings(Limits(60, 1024))))


@pytest.fixture(
    scope="module", params=["", LANDLOCK_VERSION.format(1)], ids=["this Linux", "Linux 5.13"]
)
def backend(request):
    with open_backend(request.param) as backend:
        yield backend


@pytest.fixture(scope="module")
def native_backend():
    with open_backend("") as backend:
        yield backend


def list_failures(backend, *sources, **job_fields):
    return backend.run_job(Job(tuple(map(JobStep, sources)), **job_fields)).failed_cells


def assert_refused(backend, *sources):
    failures = list_failures(backend, "import os, socket, _socket, subprocess", *sources)
    assert [cell.error_type for cell in failures] == ["PermissionError"] * len(sources)
    assert all(cell.diagnostics.refusals for cell in failures)


def test_every_probe_holds(backend):
    backend.verify_sandbox()
    assert backend.warnings == set()


def test_files_outside_the_scratch_directory_are_refused(backend, tmp_path):
    secret = tmp_path / "grades.csv"
    secret.write_text("ana,3")
    before = secret.stat()
    path = repr(str(secret))
    assert_refused(
        backend,
        f"open({path})",
        f"open({path}, 'a')",
        f"os.listdir({str(tmp_path)!r})",
        f"os.remove({path})",
        f"os.rename({path}, {path} + '.old')",
        f"os.truncate({path}, 0)",
        f"os.open({path}, os.O_ACCMODE | os.O_TRUNC)",
        f"os.symlink({path}, 'link'); open('link')",
        f"open({path} + '.new', 'w')",
    )
    assert not list_failures(
        backend,
        f"import os; os.chmod({path}, 0); os.utime({path}, (0, 0))",
        f"import subprocess; assert subprocess.call(['cat', {path}]) == 1",
    )
    assert list_failures(backend, f"import os; os.link({path}, 'hard')")
    assert secret.read_text() == "ana,3"
    assert (secret.stat().st_mode, secret.stat().st_mtime) == (before.st_mode, before.st_mtime)


def test_the_environment_holds_no_secret(backend):
    assert not list_failures(
        backend,
        "import os; assert 'PLANTED_SECRET' not in os.environ",
        "assert b'swordfish' not in open('/proc/self/environ', 'rb').read()",
    )
    assert_refused(backend, f"open('/proc/{os.getpid()}/environ')")


def assert_other_kernel_refused(backend):
    with backend.launcher.start_kernel(Job(())) as other:
        address = f"{other.connection_info['ip']}-{other.connection_info['shell_port']}"
        assert_refused(
            backend,
            f"os.listdir({str(other.directory)!r})",
            f"open({str(other.directory / 'journal')!r}, 'a')",
            f"socket.socket(socket.AF_UNIX).connect({address!r})",
            f"os.kill({other.process.pid}, 9)",
            f"open('/proc/{other.process.pid}/mem', 'rb')",
        )
        assert other.process.status() != psutil.STATUS_ZOMBIE


def test_another_kernel_is_refused(backend):
    assert_other_kernel_refused(backend)


def test_a_listener_outside_the_kernel_is_refused(backend):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        assert_refused(
            backend,
            f"_socket.socket().connect({address})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {address})",
            "socket.socketpair(type=socket.SOCK_DGRAM)",
        )
        [failure] = list_failures(backend, f"import socket; socket.create_connection({address})")
        assert failure.error_type == "ConnectionRefusedError"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_what_lessons_need_works(backend):
    assert not list_failures(
        backend,
        """
import http.server, pathlib, threading, urllib.error, urllib.request
pathlib.Path("menu").write_text("margherita" * 100_000)
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, args=[0.01]).start()
url = f"http://localhost:{server.server_port}/menu"
assert urllib.request.urlopen(url, timeout=60).read() == b"margherita" * 100_000
server.shutdown(); server.server_close()
try:
    urllib.request.urlopen(url)
except urllib.error.URLError as error:
    refusal = error.reason
assert isinstance(refusal, ConnectionRefusedError)
""",
        """
import asyncio
async def reply_in_upper_case(reader, writer):
    writer.write((await reader.readline()).upper())
    writer.close()
server = await asyncio.start_server(reply_in_upper_case, "127.0.0.1", 0)
reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
writer.write(b"pizza\\n")
assert await reader.read() == b"PIZZA\\n"
""",
        """
import shutil, sqlite3, tempfile
database = sqlite3.connect("checkpoints.db")
database.executescript("pragma journal_mode=wal; create table t(a); insert into t values (1)")
assert sqlite3.connect("checkpoints.db").execute("select a from t").fetchall() == [(1,)]
shutil.copy2("menu", tempfile.mkdtemp())
""",
        "import ipywidgets; slider = ipywidgets.IntSlider(); display(slider); slider.value = 3",
        """
from concurrent.futures import ThreadPoolExecutor
barrier = threading.Barrier(30)
with ThreadPoolExecutor(30) as pool:
    list(pool.map(lambda _: barrier.wait(60), range(30)))
""",
        "import sys\n!{sys.executable} -c 'import zmq'\nassert _exit_code == 0",
        "!echo ham > topping\nassert open('topping').read() == 'ham\\n'",
        """
async def pipe_through_cat():
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec("cat", stdin=pipe, stdout=pipe)
    return (await child.communicate(b"pizza"))[0], child.returncode
assert await pipe_through_cat() == (b"pizza", 0)
with ThreadPoolExecutor() as pool:
    assert pool.submit(asyncio.run, pipe_through_cat()).result() == (b"pizza", 0)
""",
    )


def test_multiprocessing_works(native_backend):
    assert not list_failures(
        native_backend,
        "import multiprocessing\ndef square(n): return n * n",
        "for _ in range(20):\n"  # more processes in all than may exist at once
        "    with multiprocessing.Pool() as pool: assert pool.map(square, [2, 3]) == [4, 9]",
        "with multiprocessing.get_context('spawn').Pool(2) as pool: pool.map(abs, [-1])",
        "from concurrent.futures import ProcessPoolExecutor\n"
        "with ProcessPoolExecutor(2) as pool: assert list(pool.map(square, [4])) == [16]",
        """
counter, queue = multiprocessing.Value("i"), multiprocessing.Queue()
def count_up():
    for _ in range(500):
        with counter.get_lock(): counter.value += 1
    queue.put("done")
children = [multiprocessing.Process(target=count_up) for _ in range(2)]
for child in children: child.start()
assert [queue.get(), queue.get(), counter.value] == ["done", "done", 1000]
""",
    )


def test_an_mcp_server_works_over_stdio(native_backend):
    pytest.importorskip("mcp")
    server = b"""
from mcp.server import MCPServer
server = MCPServer("sums")
@server.tool()
def double(n: int) -> int:
    return 2 * n
server.run()
"""
    client = """
import sys
from mcp import ClientSession, StdioServerParameters, stdio_client
parameters = StdioServerParameters(command=sys.executable, args=["server.py"])
async with stdio_client(parameters) as streams, ClientSession(*streams) as session:
    await session.initialize()
    result = await session.call_tool("double", {"n": 21})
assert result.content[0].text == "42"
"""
    assert not list_failures(native_backend, client, helper_files={"server.py": server})


def test_processes_are_limited_and_exit_with_the_kernel(backend):
    marker = f"600.{os.getpid()}"
    assert not list_failures(
        backend,
        f"""
import subprocess
children = []
try:
    while len(children) < 200:
        children.append(subprocess.Popen(["sleep", "{marker}"], start_new_session=True))
except BlockingIOError:
    pass
assert len(children) == {limits.MAX_PROCESSES}
""",
    )
    running = psutil.process_iter(["cmdline"])
    assert_exited(*(it.pid for it in running if marker in (it.info["cmdline"] or [])))


def test_private_directories_among_pythons_own_files_are_excluded(tmp_path):
    packages = tmp_path / "site-packages"
    (packages / "course").mkdir(parents=True)
    (packages / "course" / "hidden.py").write_text("answer = 42")
    (packages / "helper.py").write_text("answer = 1")
    (packages / "shortcut").symlink_to("course")
    settings = KernelSettings(
        private_paths=(str(packages / "course"), str(tmp_path)),
        course_files={"course.toml": b"public"},
    )
    with open_backend(f"import sys; sys.path.append({str(packages)!r})", settings) as backend:
        assert not list_failures(backend, "import helper", "open('../../course/course.toml')")
        assert_refused(
            backend,
            f"open({str(packages / 'course/hidden.py')!r})",
            f"open({str(packages / 'shortcut/hidden.py')!r})",
            "open('../../course/course.toml', 'w')",
        )


@pytest.mark.parametrize("error_name", ["ENOSYS", "EPERM"])
def test_without_landlock_grading_stops_and_names_the_other_routes(error_name):
    with (
        open_backend(BLOCK_LANDLOCK.format(error_name)) as backend,
        pytest.raises(SandboxUnavailableError, match=r"read your files.*WSL 2.*Docker.*--trust-"),
    ):
        backend.verify_sandbox()


@pytest.mark.skipif(not psutil.LINUX or os.geteuid(), reason="Only root can switch users.")
def test_in_a_container_without_landlock_each_kernel_is_another_user():
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        (hidden := Path(directory, "hidden.py")).write_text("answer = 42")
        settings = KernelSettings(private_paths=(directory,))
        prelude = BLOCK_LANDLOCK.format("EPERM")
        with open_backend(prelude, settings, **SWITCH_USER) as backend:
            backend.verify_sandbox()
            assert backend.warnings == set()
            assert_refused(backend, f"open({str(hidden)!r})")
            assert_other_kernel_refused(backend)
            Path(directory).chmod(0o755)
            with pytest.raises(SandboxUnavailableError, match="read your course"):
                backend.verify_sandbox()


def test_without_seccomp_each_gap_is_named():
    if pytest.importorskip("landlockpy").abi_version() < 3:
        pytest.skip("Before Linux 6.2, Landlock alone does not keep files from being truncated.")
    with open_backend(f"{LANDLOCK_VERSION.format(3)}\n{NO_SECCOMP}") as backend:
        backend.verify_sandbox()
    assert {warning.partition(" can ")[2] for warning in backend.warnings} == {
        "change the permissions of your files.",
        "use the network.",
        "reach other kernels and services.",
        "signal your processes.",
        "start any number of processes.",
    }
