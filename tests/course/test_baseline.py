import pytest

from tutor.course.baseline import build_baseline, get_solution_cells, load_baseline
from tutor.course.level import Level

pytestmark = pytest.mark.kernel


def test_files_saved_on_windows_give_the_same_baseline(example):
    before = load_baseline(Level(example / "routing"))
    for path in [*example.glob("*.toml"), *example.glob("routing/*.*[lyd]")]:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    after = build_baseline(Level(example / "routing"))
    assert (after.cells, after.exercises) == (before.cells, before.exercises)


def test_truncated_baseline_is_rebuilt(example):
    path = example / "routing/built.json"
    content = path.read_bytes()
    path.write_bytes(content[:100])
    assert load_baseline(Level(example / "routing")).max_score == 10
    assert path.read_bytes() == content


def test_solution_cells_include_the_key_and_the_model_answer(example):
    sources = {cell.id: cell.source for cell in get_solution_cells(Level(example / "routing"))}
    assert sources["answer-router-input"].endswith('router_input_choice = "b"')
    assert "either side of the limit" in sources["answer-explain-limit"]
