"""The nbclient connection to one kernel."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import zmq.asyncio

from tutor.grading.execution import limits
from tutor.grading.execution.deferred_imports import defer_imports
from tutor.grading.execution.launcher import KernelHandle

# nbformat's schema validators take longer to import than a notebook takes to grade.
with defer_imports("nbformat", "nbclient", "jupyter_client", "argparse"):
    from jupyter_client.asynchronous.client import AsyncKernelClient
    from jupyter_client.session import Session
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionComplete
    from nbformat import NotebookNode

_logger = logging.Logger(__name__, logging.CRITICAL)


def create_context() -> zmq.asyncio.Context:
    context = zmq.asyncio.Context()
    context.setsockopt(zmq.MAXMSGSIZE, limits.MAX_MESSAGE_BYTES)
    context.setsockopt(zmq.RCVHWM, 16)
    # Never reconnect: by then the socket's path could be a link to another service.
    # Not -1, with which libzmq aborts this process if a kernel dies in the middle of a message.
    context.setsockopt(zmq.RECONNECT_IVL, 10**9)  # milliseconds: 11 days
    return context


_context = create_context()


class GradingClient(NotebookClient):
    """Discards every output message, since results arrive through the journal."""

    def __init__(self) -> None:
        super().__init__(NotebookNode(), allow_errors=True, record_timing=False, log=_logger)
        self.kc = AsyncKernelClient(context=_context, session=Session(), log=_logger)

    @contextmanager
    def connect(self, kernel: KernelHandle) -> Iterator[None]:
        assert self.kc
        self.kc.load_connection_info(kernel.connection_info)  # type: ignore[arg-type]
        try:
            self.kc.start_channels(stdin=False, hb=False, control=False)
            yield
        finally:
            self.kc.shell_channel.close()
            self.kc.iopub_channel.close()

    def process_message(self, msg: dict[str, Any], cell: NotebookNode, cell_index: int) -> None:
        if msg["msg_type"] == "status" and msg["content"]["execution_state"] == "idle":
            raise CellExecutionComplete

    async def execute_source(self, source: str) -> None:
        self.nb.cells = [NotebookNode(cell_type="code", source=source, metadata={}, outputs=[])]
        await self.async_execute_cell(self.nb.cells[0], 0)
