import pytest

import tutor
from tutor.course import Case, Exercise, Outcome, call
from tutor.course.checking.judging import judge_case
from tutor.course.checking.runner import run_trial
from tutor.course.files import load_variable


def build_exercise(trial, time_limit=3):
    return Exercise(
        name="e", title="", answer="a", trial=trial, judge=lambda *_: None, time_limit=time_limit
    )


def call_answer(answer, case_input):
    return Outcome(facts={"value": call(answer)})


def test_endless_answer_times_out_without_output(capsys):
    def print_forever():
        while True:
            print("x")

    assert run_trial(build_exercise(call_answer, 0.05), print_forever, {})["kind"] == "timeout"
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "__import__('no_such_package')",
            {"kind": "ModuleNotFoundError", "name": "no_such_package"},
        ),
        ("open('no-such-file')", {"kind": "FileNotFoundError", "errno": 2}),
    ],
)
def test_error_is_structured(source, expected):
    observation = run_trial(build_exercise(call_answer), lambda: eval(source), {})
    assert observation.items() >= expected.items()


def test_outcome_with_an_error_keeps_its_run():
    agent = tutor.tool_agent(tutor.ScriptedModel(["Hello"]), [])
    trace = tutor.record(agent, tutor.Chat().say("Hi"))
    exercise = build_exercise(lambda *_: Outcome([trace], error="It raised afterwards."))
    verdict, _ = judge_case(exercise, Case("c"), run_trial(exercise, None, {}))
    assert (verdict.message, verdict.trace.path) == ("It raised afterwards.", trace.path)


def test_trial_never_uses_the_configured_model(monkeypatch):
    monkeypatch.setenv("TUTOR_MODEL", "a-real-model")
    monkeypatch.setattr(tutor.OpenAIModel, "reply", lambda *_, **__: pytest.fail("real model"))
    monkeypatch.setenv("OPENAI_API_KEY", "not-a-key")
    model = tutor.get_model(tutor.ScriptedModel(["simulated"]))

    def ask_model():
        return model.reply([tutor.Message("user", "Hi")], []).content

    assert run_trial(build_exercise(call_answer), ask_model, {})["facts"] == {"value": "simulated"}


@pytest.mark.parametrize(
    ("answer", "subject"), [("lambda: 1 / 0", "Your code"), ("lambda: None", "While using")]
)
def test_learner_is_blamed_only_for_an_error_in_their_code(tmp_path, answer, subject):
    (tmp_path / "trials.py").write_text("def trial(answer, case_input):\n    return answer().total")
    exercise = build_exercise(load_variable(tmp_path / "trials.py", "trial", version=""))
    function = eval(compile(answer, "<ipython-input-1>", "eval"))
    message = run_trial(exercise, function, {})["error"]
    assert message.startswith(subject)
    assert "answer().total" not in message
