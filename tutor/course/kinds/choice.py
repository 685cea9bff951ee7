"""Multiple-choice exercises. The answer is a variable that holds the chosen option's letter."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from tutor.course.errors import CourseError
from tutor.course.exercise import Case, Exercise, ExerciseKind, Judge, Outcome, Trial, Wrong

# The only public case. It tells the learner that an answer was recorded, not whether it is right.
_VALIDITY_CASE = Case("the answer is one of the options", points=0)


@dataclass(frozen=True)
class Key:
    """A multiple-choice exercise's entry in hidden.py."""

    correct: str | Sequence[str]  # a letter, or a list of them
    reasons: Mapping[str, str] = field(default_factory=dict)  # why each option is right or wrong

    @property
    def letters(self) -> list[str]:
        return [self.correct] if isinstance(self.correct, str) else sorted(set(self.correct))


@dataclass(frozen=True, kw_only=True)
class ChoiceExercise(Exercise):
    kind: ClassVar[ExerciseKind] = "choice"

    prompt: str  # Markdown
    options: Mapping[str, str]  # {"a": "text", ...}
    points: float = 1
    multiple: bool = False  # whether the student selects every option that applies
    answer: str = ""  # by default `name` with underscores, and "_choice" appended
    cases: Sequence[Case] = (_VALIDITY_CASE,)
    praise: str = "That is the right choice."
    trial: Trial = field(init=False, repr=False, compare=False)
    judge: Judge = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        letters = list(self.options) if isinstance(self.options, Mapping) else []
        if len(letters) < 2 or not all(re.fullmatch("[a-z]", str(letter)) for letter in letters):
            raise ValueError(
                'options must map two or more lowercase letters to text: {"a": "...", "b": "..."}'
            )
        default_answer = re.sub(r"^(?=\d)", "q", self.name.replace("-", "_")) + "_choice"
        object.__setattr__(self, "answer", self.answer or default_answer)
        object.__setattr__(self, "trial", self._read_choice)
        object.__setattr__(self, "judge", self._judge_choice)

    @property
    def key(self) -> Key | None:
        """None in a release."""
        return next((case.expect for case in self.cases if case.hidden), None)

    def merge_hidden(self, entry: object) -> Self:
        if entry is None:
            return self
        if not isinstance(entry, Key):
            raise CourseError('a multiple-choice exercise takes Key("b", reasons={"a": "..."}).')
        for letter in {*entry.letters, *entry.reasons} - self.options.keys():
            raise CourseError(f"its Key names {letter!r}. The options are {list(self.options)}.")
        if not entry.letters or (len(entry.letters) > 1 and not self.multiple):
            raise CourseError(
                f"its Key has {len(entry.letters)} correct options. Give one, or give several and "
                "set multiple=True."
            )
        key_case = Case("the answer matches the key", {}, entry, self.points, hidden=True)
        reasons = " ".join(entry.reasons.get(letter, "") for letter in entry.letters)
        return replace(
            self, cases=(_VALIDITY_CASE, key_case), praise=f"{self.praise} {reasons}".strip()
        )

    def get_hidden_message(self, case: Case, judge_message: str) -> str:
        return judge_message

    def format_answer(self, letters: Sequence[str]) -> str:
        """Return the assignment that chooses `letters`."""
        quoted = ", ".join(f'"{letter}"' for letter in letters)
        value = f"[{quoted}]" if self.multiple else quoted or '""'
        return f"{self.answer} = {value}"

    def _read_choice(self, answer: Any, case_input: Any) -> Outcome:
        """Accept "b", "B)", "a, c", "ac", ["a", "c"], and an option's full text."""
        letter_by_text = {text.strip().casefold(): letter for letter, text in self.options.items()}
        letters: set[str] = set()
        for item in answer if isinstance(answer, list | tuple | set) else [answer]:
            text = "" if item is None else str(item).strip().casefold()
            characters = set(re.findall(r"\w", re.sub(r"\b(and|option)\b", "", text)))
            if text in letter_by_text and text not in self.options:
                letters.add(letter_by_text[text])
            elif labelled := re.fullmatch(r"\(?([a-z])[).:] +(.+)", text):
                letters.add(labelled[1] if labelled[2] in letter_by_text else text[:80])
            else:
                letters |= characters if characters <= self.options.keys() else {text[:80]}
        return Outcome(facts={"choice": sorted(letters)})

    def _judge_choice(self, case: Case, outcome: Outcome) -> Wrong | None:
        letters, key = outcome.facts["choice"], case.expect
        example = f"`{self.format_answer(['?'])}`, with one of {', '.join(self.options)} for the ?"
        for letter in letters:
            if letter not in self.options:
                return Wrong(f"{letter!r:.80} is not an option. Write {example}.")
        if not letters:
            return Wrong(f"No option is chosen. Write {example}.")
        if len(letters) > 1 and not self.multiple:
            return Wrong(f"{len(letters)} options are chosen. Choose one.")
        if key is None or letters == key.letters:
            return None
        reasons = [
            f"({letter}) is not right. {key.reasons.get(letter, '')}".strip()
            for letter in letters
            if letter not in key.letters
        ]
        return Wrong(
            " ".join(reasons) or "Each chosen option is right, but one or more is missing."
        )
