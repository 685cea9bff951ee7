"""A playground: change a graph's input and settings, then run, step, pause, resume and fork."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from tutor._core.environment import is_headless
from tutor.engine.config import GraphConfig
lazy from tutor.widgets.playground.options import PlaygroundOptions
lazy from tutor.widgets.playground.panel import PlaygroundWidget  # ipywidgets is slow to import


def playground(
    builder_or_graph: Any,
    state: Any,
    *,
    settings: Mapping[str, Any] | None = None,
    labels: Mapping[str, str] | None = None,
    choices: Mapping[str, Iterable[Any]] | None = None,
    pause_before: Collection[str] = (),
    max_iterations: int = GraphConfig.max_iterations,
) -> None:
    """Show a form for the state's fields and the builder's parameters, with buttons to run.

    `settings` are the parameters' initial values. `labels` and `choices` (for a dropdown) are
    keyed by the name of a parameter or field. The nodes in `pause_before` are initially checked.
    """
    if is_headless():
        return
    options = PlaygroundOptions(
        builder_or_graph,
        state,
        settings or {},
        labels or {},
        choices or {},
        [pause_before] if isinstance(pause_before, str) else list(pause_before),
        max_iterations,
    )
    PlaygroundWidget(options).show()
