"""A process that runs Sends and tool calls is killed again and again."""

import random
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from tutor import (
    END,
    START,
    Chat,
    GraphConfig,
    Message,
    Send,
    SqliteCheckpointer,
    StateGraph,
    ToolCall,
    tool_agent,
)

ORDER_COUNT, CALL_COUNT = 6, 5


@dataclass(frozen=True)
class Shift:
    receipts: tuple = ()


class PayingModel:
    def reply(self, messages, tools):
        if len(messages) > 1:
            return Message("assistant", " ".join(message.content for message in messages[2:]))
        keys = [f"{messages[0].content}-{index}" for index in range(CALL_COUNT)]
        return Message("assistant", tool_calls=tuple(ToolCall(k, "pay", {"key": k}) for k in keys))


def build_graph(log):
    def work(key):
        log("started", key)
        time.sleep(random.Random(key).random() / 30)
        return key

    def pay(key: str) -> str:
        """Pay one bill."""
        return work(key)

    graph = StateGraph(Shift)
    graph.node("cook", work, update=lambda shift, key: Shift((*shift.receipts, key))) >> END
    agent = graph.node(
        "agent",
        tool_agent(PayingModel(), [pay]),
        update=lambda shift, chat: Shift((*shift.receipts, chat.messages[-1].content)),
    )
    agent >> END
    sends = [Send("cook", f"dish-{index}") for index in range(ORDER_COUNT)]
    sends += [Send(agent, Chat().say(f"order{index}")) for index in range(ORDER_COUNT)]
    graph.conditional_edge(START, lambda _: sends, ["cook", agent])
    return graph.compile()


def resume_and_print(path):
    def log(kind, key):
        sys.stdout.write(f"{kind} {key}\n")
        sys.stdout.flush()
        if key == "dish-0":
            threading.Event().wait()  # the run cannot finish, however late the kill comes

    def log_finished_work(event):
        if event.kind == "node_finished" and event.node == "cook":
            log("finished", event.value)

    config = GraphConfig(thread_id="t", checkpointer=SqliteCheckpointer(path))
    build_graph(log).run(None, config, listener=log_finished_work, resume=True)


def find_finished_keys(lines):
    """A task has finished once it is reported, and a tool call once the next one has started."""
    for kind, key in lines:
        order, index = key.split("-")
        if kind == "finished":
            yield key
        elif order != "dish":
            yield from (f"{order}-{earlier}" for earlier in range(int(index)))


def has_finished_both_kinds(output):
    """Return whether the output shows a finished task and a finished tool call."""
    keys = find_finished_keys(line.split() for line in output)
    return {key.startswith("dish") for key in keys} == {True, False}


@pytest.mark.kernel
@pytest.mark.parametrize("seed", [1, 2])
def test_a_killed_run_repeats_no_finished_task_or_tool_call(seed, tmp_path):
    rng, path, lines = random.Random(seed), tmp_path / "checkpoints.db", []
    graph = build_graph(lambda kind, key: lines.append([kind, key]))
    options = {"thread_id": "t", "checkpointer": SqliteCheckpointer(path)}
    graph.invoke(Shift(), GraphConfig(**options, interrupt_before="cook"))
    code = f"from {__name__} import resume_and_print; resume_and_print({str(path)!r})"
    finished = set()
    for line_count in [rng.randint(13, 20), 1, 1, 1]:
        with subprocess.Popen(
            [sys.executable, "-c", code],
            cwd=Path(__file__).parents[3],
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            output = [process.stdout.readline() for _ in range(line_count)]
            while not finished and not has_finished_both_kinds(output):
                output.append(process.stdout.readline())
                assert output[-1], "The process exited before it was killed."
            time.sleep(rng.random() / 40)
            process.kill()
            output += process.stdout.readlines()
        child_lines = [line.split() for line in output if line]
        assert finished.isdisjoint(key for _, key in child_lines)
        finished.update(find_finished_keys(child_lines))
    assert finished
    state = graph.resume(GraphConfig(**options)).state
    assert finished.isdisjoint(key for _, key in lines)
    assert state == graph.invoke(Shift()).state
