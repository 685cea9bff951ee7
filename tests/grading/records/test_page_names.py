import re

from hypothesis import given
from hypothesis import strategies as st

from tutor.grading.records.page_names import choose_page_stems


def choose_stems(students, used_stems=()):
    stems = choose_page_stems({str(i): student for i, student in enumerate(students)}, used_stems)
    return [stems[str(index)] for index in range(len(students))]


def test_namesakes_get_their_ids():
    students = [("José Núñez", "1"), ("Ann Lee", "2"), ("ann lee", "3"), ("../x", ""), ("CON", "")]
    assert choose_stems(students) == ["José Núñez", "Ann Lee-2", "ann lee-3", "_x", "_CON"]
    assert choose_stems([("Bo", "4")], used_stems=["bo"]) == ["Bo-4"]


@given(st.lists(st.tuples(st.text("aA-1./<é\0") | st.text(), st.text("1/", max_size=2))))
def test_every_student_gets_a_safe_and_unique_stem(students):
    stems = choose_stems(students)
    assert len({stem.casefold() for stem in stems}) == len(students)
    for stem in stems:
        assert not re.search(r'^[.-]|[/\\:*?"<>|\0-\x1f]', stem)
        assert 0 < len(stem.encode()) < 240
