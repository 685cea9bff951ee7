"""The review page at 100 and 1,000 students. Run: python -m tests.benchmarks.bench_review"""

import shutil
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from tests.grading.recording import ESSAY, make_result, record_class
from tests.grading.review.server_process import start_review

CLASS_SIZES = (100, 1000)
ROUND_COUNT = 9
SCORES_PER_ROUND = 5

# Each resolves to the milliseconds until the page is idle, timed inside the browser.
RECORD_OPEN_TIME = """window.opened = new Promise(resolve => new MutationObserver(() => {
    if (document.body?.ariaBusy === 'false') resolve(performance.now());
}).observe(document, {attributes: true, subtree: true}));"""
TIME_ONE_SCORE = """() => new Promise(resolve => {
    const start = performance.now();
    new MutationObserver(() => {
        if (document.body.ariaBusy === 'false') resolve(performance.now() - start);
    }).observe(document.body, {attributes: true});
    document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'f', bubbles: true}));
})"""


def main():
    open_times = {size: [] for size in CLASS_SIZES}
    score_times = {size: [] for size in CLASS_SIZES}
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        servers = {}
        for size in CLASS_SIZES:
            essay = "A loop with no limit may never end. " * 20
            results = [make_result(f"s{i}", i % 5, level=ESSAY, essay=essay) for i in range(size)]
            start = time.process_time()
            record_class(root / str(size), *results, levels=[ESSAY])
            milliseconds = 1000 * (time.process_time() - start) / size
            print(f"Storing and reporting {size:,} students: {milliseconds:.1f} ms of CPU each")
            servers[size] = stack.enter_context(start_review(root / str(size)))
            stack.callback(
                servers[size].stop
            )  # a killed server may leave its reports being written
        playwright = stack.enter_context(sync_playwright())
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.add_init_script(RECORD_OPEN_TIME)
        for _ in range(ROUND_COUNT):
            for size, server in servers.items():
                page.goto(server.url)
                open_times[size].append(page.evaluate("window.opened"))
                score_times[size] += [
                    page.evaluate(TIME_ONE_SCORE) for _ in range(SCORES_PER_ROUND)
                ]
        for size, server in servers.items():
            entries = server.call("list_answers", level="sums", exercise="explain")
            scored_count = sum(entry["score"] == 3 for entry in entries)
            assert scored_count == len(score_times[size]), scored_count
    for label, times, target in (
        ("Opening the page", open_times, "under 2"),
        ("Saving a score and showing the next answer", score_times, "about 1"),
    ):
        small, large = (median(times[size]) for size in CLASS_SIZES)
        print(
            f"{label}: {small:.0f} ms at 100 students and {large:.0f} ms at 1,000, "
            f"{large / small:.2f} times (target {target})"
        )


if __name__ == "__main__":
    main()
