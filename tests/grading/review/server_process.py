"""Running `tutor review` as an instructor does."""

import json
import re
import signal
import subprocess
import sys
import urllib.request
from contextlib import contextmanager


class ReviewProcess:
    def __init__(self, process):
        self.process = process
        self.url = re.search(r"http://\S+", process.stdout.readline())[0]

    def call(self, method, **parameters):
        url = self.url.replace("/?", f"/api/{method}?")
        with send_request(url, json.dumps(parameters).encode()) as response:
            return json.load(response)["value"]

    def stop(self):
        """Press Ctrl-C, and return what the command then prints."""
        self.process.send_signal(signal.SIGINT)
        output = self.process.stdout.read()
        assert self.process.wait() == 0
        return output


def send_request(url, body=None):
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, body)


@contextmanager
def start_review(directory, command=None, **options):
    with subprocess.Popen(
        command or [sys.executable, "-m", "tutor", "review", directory, "--no-browser"],
        stdout=subprocess.PIPE,
        text=True,
        # A test runner in the background ignores Ctrl-C, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        **options,
    ) as process:
        try:
            yield ReviewProcess(process)
        finally:
            process.kill()


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        wait_until_idle(page)


def wait_until_idle(page):
    page.locator("body[aria-busy=false]").wait_for()
