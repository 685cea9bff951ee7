from tutor.course.exercise import Case, Exercise, Outcome, Wrong
from tutor.course.kit import call


def run_answer(answer, argument):
    return Outcome(facts={"result": call(answer, argument)})


def judge_result(case, outcome):
    if outcome.facts["result"] != case.expect:
        return Wrong(f"It gave {outcome.facts['result']!r}.")
    return None


def create_exercise(name, *pairs):
    cases = [Case(f"{name}({argument})", argument, expect) for argument, expect in pairs]
    return Exercise(
        name=name,
        title=name,
        answer=name,
        cases=cases,
        trial=run_answer,
        judge=judge_result,
        time_limit=0.5,
    )


EXERCISES = [create_exercise("double", (2, 4), (3, 6)), create_exercise("negate", (5, -5))]
