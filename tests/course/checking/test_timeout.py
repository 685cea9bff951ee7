import re
import signal
import sys
import threading
import time

import pytest

from tutor.course.checking import timeout
from tutor.course.checking.timeout import TrialTimeout, call_with_timeout


def loop_forever():
    while True:
        pass


def loop_and_catch_everything():
    while True:
        try:  # noqa: SIM105
            loop_forever()
        except:  # noqa: E722
            pass


def catch_and_return():
    try:
        loop_forever()
    except BaseException:
        return "done"


@pytest.mark.parametrize(
    "function",
    [
        loop_forever,
        loop_and_catch_everything,
        catch_and_return,
        lambda: time.sleep(1000),
        lambda: re.match(r"(a+)+$", "a" * 100 + "b"),
    ],
)
def test_endless_call_is_stopped_and_handlers_are_restored(function):
    before = sys.gettrace(), signal.getsignal(signal.SIGALRM)
    with pytest.raises(TrialTimeout):
        call_with_timeout(0.1, function)
    assert (sys.gettrace(), signal.getsignal(signal.SIGALRM)) == before


@pytest.mark.parametrize("has_interval_timer", [True, False], ids=["posix", "windows"])
def test_both_timers_give_the_same_verdicts(monkeypatch, has_interval_timer):
    monkeypatch.setattr(timeout, "HAS_INTERVAL_TIMER", has_interval_timer)
    previous_handler = signal.getsignal(signal.SIGINT)
    assert call_with_timeout(0.3, lambda: time.sleep(0.35) or "done") == "done"
    for function in (
        lambda: time.sleep(0.8),
        lambda: threading.Event().wait(0.8),
        loop_forever,
        loop_and_catch_everything,
    ):
        with pytest.raises(TrialTimeout):
            call_with_timeout(0.05, function)
    with pytest.raises(KeyboardInterrupt):
        call_with_timeout(5, lambda: signal.raise_signal(signal.SIGINT))
    assert signal.getsignal(signal.SIGINT) == previous_handler
