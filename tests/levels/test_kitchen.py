import socket
import threading
from urllib.parse import urlsplit

import pytest

from tutor import ConfigError
from tutor.levels.retries.kitchen import Kitchen, fetch_status

pytestmark = pytest.mark.kernel


@pytest.fixture
def kitchen():
    kitchen = Kitchen()
    yield kitchen
    kitchen.stop()


def test_each_url_returns_its_statuses_in_order_and_repeats_the_last(kitchen, capfd):
    first, second = kitchen.url(503, 200), kitchen.url(400)
    calls = [first, second, first, first, second, first + "0"]
    assert [*map(fetch_status, calls)] == kitchen.sent_statuses == [503, 400, 200, 200, 400, 404]
    assert urlsplit(first).hostname == "127.0.0.1"
    assert capfd.readouterr().err == ""


def test_proxy_settings_are_ignored(kitchen, monkeypatch):
    proxy = Kitchen()
    try:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, f"http://{urlsplit(proxy.url(502)).netloc}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert (fetch_status(kitchen.url(200)), proxy.sent_statuses) == (200, [])
    finally:
        proxy.stop()


def test_it_stops_with_a_silent_client_connected_and_starts_again(kitchen):
    earlier_threads = set(threading.enumerate())  # such as a lesson's own kitchen
    url = kitchen.url(200)
    with socket.create_connection(("127.0.0.1", urlsplit(url).port)):
        assert fetch_status(url) == 200
        kitchen.stop()
    assert "kitchen" not in [thread.name for thread in {*threading.enumerate()} - earlier_threads]
    with pytest.raises(ConfigError, match="has stopped"):
        fetch_status(url)
    assert fetch_status(kitchen.url(201)) == 201


@pytest.mark.parametrize("statuses", [(), ("503",), ([503],), (99,)])
def test_only_statuses_make_a_url(kitchen, statuses):
    with pytest.raises(ConfigError, match="from 200 to 599"):
        kitchen.url(*statuses)


def test_an_empty_url_names_the_fix():
    with pytest.raises(ConfigError, match=r"kitchen\.url"):
        fetch_status("")
