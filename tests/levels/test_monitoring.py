import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tutor.levels.save_points.monitoring import TOOL_IDS, record_calls


def pay(amount, currency="EUR"):
    return amount, currency


def test_calls_are_recorded_on_every_thread_and_only_inside_the_block():
    with record_calls(payments=pay, undefined=None) as calls, ThreadPoolExecutor() as executor:
        pay(1)
        executor.submit(pay, 2, currency="USD").result()
    pay(3)
    assert calls == {
        "payments": [{"amount": 1, "currency": "EUR"}, {"amount": 2, "currency": "USD"}],
        "undefined": [],
    }


def test_the_tool_id_is_released_after_an_error():
    tools = [*map(sys.monitoring.get_tool, TOOL_IDS)]
    with pytest.raises(TypeError), record_calls(payments=pay):
        pay()
    assert [*map(sys.monitoring.get_tool, TOOL_IDS)] == tools
