import pytest

from tutor.grading.review.rendering import render_source


def test_math_is_rendered_and_prices_are_not():
    page = render_source(r"If $n_1 < 3$ it costs $5 or $10: $$\frac{a}{b}$$", is_markdown=True)
    assert "<msub><mi>n</mi><mn>1</mn></msub><mo>&lt;</mo>" in page and "<mfrac>" in page
    assert "costs $5 or $10" in page


@pytest.mark.parametrize(
    "latex",
    [
        r"\text{<img src=x onerror=alert(1)>}",
        r"\text{&lt;img src=x&gt;}",
        r"\href{javascript:alert(1)}{x}",
        r"\style{position:fixed}{x}",
        r"\frac{<img}{",
    ],
)
def test_a_formula_adds_no_markup_link_or_style(latex):
    page = render_source(f"${latex}$", is_markdown=True)
    assert not any(text in page for text in ("<img", "href=", "style="))


@pytest.mark.parametrize("latex", ["x^", r"\def\a{\a\a}\a", "x+" * 1000 + "x"])
def test_a_formula_that_cannot_be_converted_is_shown_as_typed(latex):
    assert f"<code>{latex}</code>" in render_source(f"${latex}$", is_markdown=True)
