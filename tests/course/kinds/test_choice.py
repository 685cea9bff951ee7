import pytest

from tutor.course import ChoiceExercise, Key
from tutor.course.checking.judging import judge_case
from tutor.course.checking.runner import run_trial

OPTIONS = {"a": "A node", "b": "The state", "c": "cab"}


def get_message(key, answer):
    exercise = ChoiceExercise(
        name="q", title="", prompt="?", options=OPTIONS, multiple=not isinstance(key, str)
    ).merge_hidden(Key(key, {"a": "Nodes are not passed."}))
    case = exercise.cases[-1]
    return judge_case(exercise, case, run_trial(exercise, answer, case.input))[0].message


@pytest.mark.parametrize("answer", ["b", " B ", "(b)", "b.", ["b"], "the state", "(b) The state"])
def test_single_choice_is_read_however_it_is_typed(answer):
    assert get_message("b", answer) == ""


@pytest.mark.parametrize("answer", [["c", "b"], "b, c", "BC", "b and c", {"b", "cab"}])
def test_multiple_choices_are_read_in_any_order(answer):
    assert get_message(["b", "c"], answer) == ""


@pytest.mark.parametrize(
    ("key", "answer", "message"),
    [
        ("b", "a", "(a) is not right. Nodes are not passed."),
        ("b", "a b c", "Choose one"),
        ("b", "", "No option is chosen"),
        ("b", 2, "'2' is not an option"),
        (["b", "c"], "b", "one or more is missing"),
        (["b", "c"], "a, b, c", "(a) is not right"),
    ],
)
def test_wrong_choice_is_explained(key, answer, message):
    assert message in get_message(key, answer)
