"""What only a real kernel shows: tracebacks, its event loop, its output and its stop button."""

import os
import re
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

from tests.engine.graphs import TIMEOUT

pytestmark = pytest.mark.kernel

IMPORTS = "import asyncio, threading, time\nfrom tests.engine.graphs import *"
CLASS = """
@dataclass(frozen=True)
class Ticket:
    replies: int = 0
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Run a cell, and return its printed text and its error. It may interrupt after some text."""
    directory = tmp_path_factory.mktemp("kernel")
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "IPYTHONDIR": str(directory)}
    manager, client = start_new_kernel(startup_timeout=2 * TIMEOUT, cwd=directory, env=env)

    def run(code, interrupt_at=None):
        printed, errors = [], []

        def handle_message(message):
            nonlocal interrupt_at
            if message["msg_type"] == "error":
                errors.append(re.sub(r"\x1b\[.*?m", "", "\n".join(message["content"]["traceback"])))
            printed.append(message["content"].get("text", ""))
            if interrupt_at and "".join(printed).count("#") == interrupt_at:
                interrupt_at = None
                manager.interrupt_kernel()

        client.execute_interactive(
            code, output_hook=handle_message, timeout=TIMEOUT, stop_on_error=False
        )
        return "".join(printed), "".join(errors)

    assert run(IMPORTS) == ("", "")
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize(
    ("kind", "edges"), [("def", "START a END"), ("async def", "START a END, START b END")]
)
def test_a_traceback_has_only_the_learners_lines(run, kind, edges):
    run(f"{kind} share(order):\n    return 10 / order.amount")
    run(f"desk = build_graph({edges!r}, a=share)")
    assert run("desk.invoke(Order())")[1].splitlines() == [
        "Your cell, line 1:",
        "    desk.invoke(Order())",
        "Your cell, line 2, in share:",
        "    return 10 / order.amount",
        "",
        "NodeExecutionError: Node 'a' failed with ZeroDivisionError: division by zero",
    ]


def test_async_and_parallel_nodes_print_into_the_cell_that_runs_them(run):
    run("async def a(order):\n    await asyncio.sleep(0)\n    return b(order)")
    run("def b(order):\n    print('#', end='')\n    return order")
    run("desk = build_graph('START a END, START b END', a=a, b=b)")
    for code in ["desk.invoke(Order())", "await desk.ainvoke(Order())", "[*desk.stream(Order())]"]:
        assert run(code) == run(code) == ("##", "")


@pytest.mark.parametrize(
    "call", ["desk.invoke(Order(), config)", "[*desk.stream(Order(), config)]"]
)
def test_an_interrupt_stops_every_node_and_the_run_can_be_resumed(run, call):
    run("""
go, stopped, config = False, threading.Semaphore(0), create_config()
def plain(order):
    try:
        print('#', end='', flush=True)
        while not go:
            time.sleep(0.01)
    finally:
        stopped.release()
    return order
async def waiting(order):
    try:
        print('#', end='', flush=True)
        await asyncio.sleep(0 if go else 1000)
    finally:
        stopped.release()
    return order
inner = build_graph('START plain END', plain=plain)
desk = build_graph('START a b z END, a c z, a d z', b=plain, c=waiting, d=inner)
""")
    assert "KeyboardInterrupt" in run(call, interrupt_at=3)[1]
    assert run("print([stopped.acquire(timeout=15) for _ in 'abc'])") == (f"{[True] * 3}\n", "")
    assert run("go = True\nprint(desk.resume(config).state.log)") == ("###('a', 'z')\n", "")


def test_a_checkpoint_loads_after_the_cell_of_its_class_is_run_again(run):
    graph = """
graph = StateGraph(Ticket)
START >> graph.node('a', lambda t: Ticket(t.replies + 1)) >> END
desk = graph.compile()
"""
    pause = "desk.invoke(Ticket(1), config := create_config(interrupt_before='a'))"
    resume = "print(desk.resume(config).state == Ticket(2))"
    for cells in ([CLASS, graph, pause, CLASS], [CLASS, pause, CLASS, graph]):
        assert [run(cell)[1] for cell in cells] == [""] * 4
        assert run(resume) == ("True\n", "")
