"""The player's start, seeking and size. Run: python -m tests.benchmarks.bench_player"""

import json
import shutil
import subprocess
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import median

from jupyter_client.manager import run_kernel
from playwright.sync_api import sync_playwright

from tests.benchmarks.release_workloads import build_cycle
from tutor import GraphConfig, record
from tutor.view.player import player_html
lazy from tests.view import runs

ROUNDS = 5
FIRST_RUN = (
    "import tutor\nfrom tests.view import runs\ntutor.play(runs.build_reply_graph(), runs.Ticket())"
)
FIRST_PLAYER = """
from dataclasses import make_dataclass
from tutor import END, START, StateGraph, record
from tutor.view.player import player_html
state_type = make_dataclass("Empty", [], frozen=True)
graph = StateGraph(state_type)
START >> graph.node("work", lambda state: state) >> END
player_html(record(graph.compile(), state_type()))
"""
FRAME_MS = 1000 / 60

# Each seek includes the browser's style and layout work.
SEEK_SCRIPT = """host => {
    const slider = host.shadowRoot.querySelector('input');
    return Array.from({length: 200}, (_, n) => {
        const start = performance.now();
        slider.value = (n * 7919) % 10000;
        slider.dispatchEvent(new Event('input'));
        host.shadowRoot.querySelector('.node.lit').getBoundingClientRect();
        return performance.now() - start;
    }).sort((a, b) => a - b);
}"""


@dataclass(frozen=True)
class Ticket:
    reply: str = "x" * 2000
    lines: tuple[int, ...] = ()


def record_large_run(node_count=200, step_count=10_000):
    def add_line(ticket):
        return replace(ticket, lines=(*ticket.lines, len(ticket.lines)))

    graph = build_cycle(step_count, node_count, Ticket, add_line)
    return record(graph, Ticket(), GraphConfig(max_iterations=step_count))


def create_large_drawing():
    get_trace = cache(record_large_run)
    return lambda: player_html(get_trace(), start_at=0)


def time_in_new_kernel(code):
    """Return the milliseconds from sending a kernel its first real cell to that cell's end."""
    with run_kernel(cwd=str(Path(__file__).parents[2]), stderr=subprocess.DEVNULL) as client:
        client.execute_interactive("pass")
        start = time.perf_counter()
        reply = client.execute_interactive(code, output_hook=lambda _: None)
        assert reply["content"]["status"] == "ok", reply["content"]
        return 1000 * (time.perf_counter() - start)


def main():
    pairs = [
        (time_in_new_kernel(FIRST_RUN), time_in_new_kernel("import langgraph.graph"))
        for _ in range(ROUNDS)
    ]
    tutor_ms, langgraph_ms = map(median, zip(*pairs, strict=True))
    print(
        f"First animated run: {tutor_ms:.0f} ms, {tutor_ms / langgraph_ms:.2f} of "
        f"`import langgraph.graph` ({langgraph_ms:.0f} ms; target 0.50)"
    )
    size = len(json.dumps(player_html(runs.record_loop())))
    print(f"A six-step player: {size / 1000:.0f} KB (target 60)")

    trace = record_large_run()
    start = time.perf_counter()
    html = player_html(trace, start_at=0)
    render_seconds = time.perf_counter() - start
    uncompressed_size = len(json.dumps(trace.state)) * 10_000
    print(
        f"200 nodes, 10,000 steps: drawn in {1000 * render_seconds:.0f} ms, "
        f"{len(html) / 1e6:.1f} MB, 1/{uncompressed_size / len(html):.0f} of steps times last state"
    )
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content(html)
        seek_times = page.locator(".tutor-player").evaluate(SEEK_SCRIPT)
    print(
        f"A seek with its slider: median {median(seek_times) / FRAME_MS:.2f} frames at 60 Hz, "
        f"95th percentile {seek_times[189] / FRAME_MS:.2f}, "
        f"slowest {seek_times[-1] / FRAME_MS:.2f} (target 2)"
    )


if __name__ == "__main__":
    main()
