import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutor.view.markup import wrap_text


@pytest.mark.parametrize(
    "expected",
    [
        ["HumanInTheLoopMiddleware.", "after_model"],
        ["PIIMiddleware[email].", "before_model"],
        ["ToolCallLimitMiddleware", "[search].after_model"],
        ["transfer_back_to_research_", "supervisor"],
        ["AnthropicPromptCaching", "Middleware.before_agent"],
    ],
)
def test_a_long_name_wraps_between_its_words(expected):
    assert wrap_text("".join(expected), 26, 3) == expected


@given(st.text("abAB ._-[", max_size=60), st.integers(1, 20))
def test_wrapping_keeps_every_character_and_the_width(text, width):
    lines = wrap_text(text, width, 60)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(map(len, lines)) <= width
