"""Which classes and values count as a state."""

from dataclasses import is_dataclass

from tutor.engine.errors import create_validation_error


def require_state_type(state_type: object) -> None:
    if not isinstance(state_type, type):
        raise create_validation_error(
            "invalid_state_type",
            "StateGraph needs the state's class, not an instance: StateGraph(Ticket).",
        )
    if not is_frozen_dataclass(state_type):
        raise create_validation_error(
            "invalid_state_type",
            f"{state_type.__name__} is not a frozen dataclass, so a node could mutate it and the "
            "graph would miss the change. Write @dataclass(frozen=True) above the class.",
        )


def is_frozen_dataclass(cls: type) -> bool:
    return is_dataclass(cls) and bool(cls.__dataclass_params__.frozen)  # type: ignore[attr-defined]


def is_same_class(first: type, second: type) -> bool:
    """Compare by name, because running a cell again creates a new class of the same name."""
    return (first.__module__, first.__qualname__) == (second.__module__, second.__qualname__)


def is_state(value: object, state_type: type) -> bool:
    return any(is_same_class(cls, state_type) for cls in type(value).__mro__)
