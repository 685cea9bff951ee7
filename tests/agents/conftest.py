import threading
from http.server import ThreadingHTTPServer

import pytest

from tests.agents.chat_server import KEY, ChatHandler


@pytest.fixture(scope="module")
def running_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), ChatHandler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        # The same server under a URL that is not the SDK's default.
        server.other_url = f"http://127.0.0.1:{server.server_port}/other/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def server(running_server, monkeypatch):
    running_server.requests, running_server.headers, running_server.responses = [], [], []
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", running_server.url)  # no test can reach OpenAI itself
    for variable in ("TUTOR_MODEL", "TUTOR_MODEL_URL", "TUTOR_MODEL_API_KEY"):
        monkeypatch.delenv(variable, raising=False)
    return running_server
