"""The switch that keeps checks and grades off real models."""

from collections.abc import Iterator
from contextlib import contextmanager

# Not a ContextVar, as it must also hold in threads that the checked code starts.
_active_scopes: set[object] = set()


@contextmanager
def use_default_models() -> Iterator[None]:
    """In this scope each model from `get_model` is its default, and OpenAIModel sends nothing."""
    _active_scopes.add(scope := object())
    try:
        yield
    finally:
        _active_scopes.discard(scope)


def are_real_models_disabled() -> bool:
    return bool(_active_scopes)
