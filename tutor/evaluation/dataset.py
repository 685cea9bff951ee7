"""The examples that a graph is evaluated on."""

from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from tutor.engine.errors import ConfigError


@dataclass(frozen=True)
class Example:
    name: str
    input: Any  # the state that each run starts from
    expected: Any = None  # only scorers read it
    _: KW_ONLY
    ending: Literal["finished", "paused"] = "finished"  # a run that ends otherwise fails

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise ConfigError(
                f"An example's name must be a string, not {self.name!r:.80}. Write "
                'Example("name", state, expected).'
            )
        if self.ending not in ("finished", "paused"):
            raise ConfigError(f'ending must be "finished" or "paused", not {self.ending!r:.80}.')

    def copy_input(self) -> Any:
        """Return one run's input. A node that changed a shared one would affect other runs."""
        try:
            return deepcopy(self.input)
        except TypeError as error:
            raise ConfigError(
                f"Each run needs a copy of the input of {self.name!r}, and copying it failed "
                f"({error}). Keep locks, files and clients out of the state."
            ) from error


def validate_examples(examples: Iterable[Example]) -> list[Example]:
    dataset = list(examples) if isinstance(examples, Iterable) else []
    if not dataset or not all(isinstance(example, Example) for example in dataset):
        raise ConfigError(
            f"examples must be a list of at least one Example, not {examples!r:.80}. Write "
            '[example], where example = Example("name", state, expected).'
        )
    [(name, count)] = Counter(example.name for example in dataset).most_common(1)
    if count > 1:
        raise ConfigError(
            f"{count} examples are named {name!r}. Give each its own name. To run one several "
            "times, pass repetitions=."
        )
    return dataset
