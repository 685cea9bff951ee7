"""The kernel's end of the protocol, with Jupyter's own client."""

import subprocess
import sys
from contextlib import closing

import pytest
from jupyter_client import BlockingKernelClient
from jupyter_client.session import Session

from tests.grading.processes import assert_exited
from tutor.grading.execution.jobs import Job, KernelSettings
from tutor.grading.execution.launcher import create_launcher

pytestmark = pytest.mark.kernel

ABANDON_SPAWNED_KERNEL = """
import os, pathlib, sys
from tutor.grading.execution.jobs import Job, KernelSettings
from tutor.grading.execution.launcher import KernelLauncher
launcher = KernelLauncher(KernelSettings(), pathlib.Path(sys.argv[1]))
with launcher.start_kernel(Job(())) as kernel:
    print(kernel.process.pid, flush=True)
    os._exit(0)
"""


def test_only_a_signed_request_is_answered():
    request = '{"steps": [{"source": "pass"}], "replay_count": 0}'
    with (
        closing(create_launcher(KernelSettings())) as launcher,
        launcher.start_kernel(Job(())) as kernel,
    ):
        client = BlockingKernelClient()
        client.load_connection_info(kernel.connection_info)
        client.start_channels(stdin=False, hb=False, control=False)
        socket = client.shell_channel.socket
        Session(key=b"another key").send(socket, "execute_request", {"code": request})
        socket.send(b"one frame")
        message_id = client.execute(request)
        replies = client.get_shell_msg(timeout=60), client.get_iopub_msg(timeout=60)
        assert kernel.journal.read().count(b'"start"') == 1
        client.shell_channel.close()
        client.iopub_channel.close()
    assert [it["parent_header"]["msg_id"] for it in replies] == [message_id] * 2
    assert [it["content"] for it in replies] == [{"status": "ok"}, {"execution_state": "idle"}]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no parent poller.")
def test_a_spawned_kernel_exits_with_the_grader(tmp_path_factory):
    command = [sys.executable, "-c", ABANDON_SPAWNED_KERNEL, tmp_path_factory.mktemp("k")]
    assert_exited(int(subprocess.check_output(command)))
