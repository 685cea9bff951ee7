import pytest

import tutor
from tutor.course.checking.feedback import render_inline_code


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("Set `<a>` & go", "Set <code>&lt;a&gt;</code> &amp; go"),
        ("`reply` ends as 'it`s'", "<code>reply</code> ends as &#39;it`s&#39;"),
    ],
)
def test_backticks_are_rendered_as_code(text, html):
    assert render_inline_code(text) == html


def test_course_map_has_a_heading_for_each_part(tmp_path, monkeypatch, capsys):
    (tmp_path / "course.toml").write_text('title = "Course"')
    for index, part in enumerate(['part = "One"', "", 'part = "Two"', 'part = "Two"']):
        (tmp_path / f"l{index}").mkdir()
        settings = f'slug = "l{index}"\nnotebook = "{index}"\ntitle = "L{index}"\n{part}'
        (tmp_path / f"l{index}/level.toml").write_text(settings)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TUTOR_HEADLESS", raising=False)
    tutor.course_map()
    labels = [line.partition(":")[0] for line in capsys.readouterr().out.splitlines()]
    assert labels == ["One", "L0", "L1", "Two", "L2", "L3"]
