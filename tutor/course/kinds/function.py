"""Function exercises: each case gives arguments, and the expected value or exception."""

import hashlib
import inspect
import math
from dataclasses import dataclass, field
from typing import Any, ClassVar

from tutor.course.errors import UnfitAnswer
from tutor.course.exercise import Case, Exercise, ExerciseKind, Judge, Outcome, Trial, Wrong
from tutor.course.kinds.values import are_equal, decode_value, encode_value, format_value
from tutor.course.kit import call

_MAX_TEXT_LENGTH = 300


@dataclass(frozen=True)
class _Returns:
    value: Any  # encoded


@dataclass(frozen=True)
class _Raises:
    type_name: str


class Arguments:
    """Builds a function exercise's case: `Arguments(10, rate=20).returns(200)`."""

    def __init__(self, /, *arguments: Any, **keywords: Any) -> None:
        self._input = {
            "arguments": [*map(encode_value, arguments)],
            "keywords": {name: encode_value(value) for name, value in keywords.items()},
        }
        _decode_arguments(self._input)  # an unsupported type fails here, in the author's file

    def returns(self, value: Any, *, points: float = 1, message: str = "") -> Case:
        return self._build_case(_Returns(encode_value(value)), points, message)

    def raises(self, error_type: type[Exception], *, points: float = 1, message: str = "") -> Case:
        if not (isinstance(error_type, type) and issubclass(error_type, Exception)):
            raise TypeError(f"raises() takes a class such as ValueError, not {error_type!r}")
        return self._build_case(_Raises(error_type.__name__), points, message)

    def _build_case(self, expected: _Returns | _Raises, points: float, message: str) -> Case:
        text = _format_arguments(self._input)
        if len(text) > 80:  # the name must stay unique
            text = f"{text[:70]}… #{hashlib.sha256(ascii(text).encode()).hexdigest()[:6]}"
        return Case(f"the arguments ({text})", self._input, expected, points, message)


@dataclass(frozen=True, kw_only=True)
class FunctionExercise(Exercise):
    kind: ClassVar[ExerciseKind] = "function"

    tolerance: float | None = None  # the largest absolute difference between two equal numbers
    trial: Trial = field(init=False, repr=False, compare=False)
    judge: Judge = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.tolerance is not None and not 0 <= self.tolerance < math.inf:
            raise ValueError(f"tolerance must be a number from 0 up, not {self.tolerance!r}")
        for case in self.cases:
            if not isinstance(getattr(case, "expect", None), _Returns | _Raises):
                raise TypeError(
                    "write each case as Arguments(...).returns(value) or .raises(Error)"
                )
        object.__setattr__(self, "trial", _call_answer)
        object.__setattr__(self, "judge", self._judge_call)

    def judges_error(self, outcome: Outcome) -> bool:
        return bool(outcome.error_types)

    def _judge_call(self, case: Case, outcome: Outcome) -> Wrong | None:
        expected = case.expect
        if isinstance(expected, _Raises):
            if expected.type_name in outcome.error_types:
                return None
            expected_text = f"raise {expected.type_name}"
        else:
            if not outcome.error and are_equal(
                outcome.facts["value"], expected.value, self.tolerance
            ):
                return None
            expected_text = f"return {_truncate(format_value(expected.value))}"
        call_text = f"`{self.answer}({_truncate(_format_arguments(case.input))})`"
        if outcome.error:
            return Wrong(f"{call_text} should {expected_text}. {outcome.error}")
        actual = outcome.facts["value"]
        advice = " A function that reaches no `return` returns None." if actual is None else ""
        actual_text = _truncate(format_value(actual))
        return Wrong(f"{call_text} returned {actual_text}, and should {expected_text}.{advice}")


def _call_answer(answer: Any, case_input: Any) -> Outcome:
    arguments, keywords = _decode_arguments(case_input)
    value = call(answer, *arguments, **keywords)
    if inspect.iscoroutine(value):
        value.close()
        raise UnfitAnswer("The check does not await your function. Use `def`, not `async def`.")
    return Outcome(facts={"value": encode_value(value)})


def _decode_arguments(case_input: Any) -> tuple[list[Any], dict[str, Any]]:
    keywords = {name: decode_value(value) for name, value in case_input["keywords"].items()}
    return decode_value(case_input["arguments"]), keywords


def _format_arguments(case_input: Any) -> str:
    keywords = [f"{name}={format_value(value)}" for name, value in case_input["keywords"].items()]
    return ", ".join([*map(format_value, case_input["arguments"]), *keywords])


def _truncate(text: str) -> str:
    return text if len(text) <= _MAX_TEXT_LENGTH else f"{text[:_MAX_TEXT_LENGTH]}…"
