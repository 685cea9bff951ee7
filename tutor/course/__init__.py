"""Exercises, checks, hints and progress, and notebooks built from lessons.

These are the names that a level's author imports.
"""

lazy from tutor.course.authoring.samples import right, wrong
lazy from tutor.course.checking.runner import explain_error
lazy from tutor.course.errors import UnfitAnswer
lazy from tutor.course.exercise import Case, Exercise, Mistake, Outcome, Wrong
lazy from tutor.course.kinds.choice import ChoiceExercise, Key
lazy from tutor.course.kinds.function import Arguments, FunctionExercise
lazy from tutor.course.kinds.written import Rubric, WrittenExercise
lazy from tutor.course.kit import (
    Expect,
    as_expected,
    call,
    graph_from,
    last_change,
    run_and_resume,
    run_graph,
    state_for,
    steps_of,
)

__all__ = [
    "Arguments",
    "Case",
    "ChoiceExercise",
    "Exercise",
    "Expect",
    "FunctionExercise",
    "Key",
    "Mistake",
    "Outcome",
    "Rubric",
    "UnfitAnswer",
    "WrittenExercise",
    "Wrong",
    "as_expected",
    "call",
    "explain_error",
    "graph_from",
    "last_change",
    "right",
    "run_and_resume",
    "run_graph",
    "state_for",
    "steps_of",
    "wrong",
]
