import pytest

import tutor


@pytest.fixture
def open_playground(monkeypatch):
    """Calls tutor.playground, and returns the widget that it displayed."""
    displayed = []
    monkeypatch.delenv("TUTOR_HEADLESS", raising=False)
    monkeypatch.setattr("tutor.widgets.base.display", lambda item, **_: displayed.append(item))

    def call_playground(*arguments, **options):
        displayed.clear()
        tutor.playground(*arguments, **options)
        return displayed[0] if displayed else None

    return call_playground
