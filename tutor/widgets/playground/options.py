"""A playground's arguments, validated once, and the forms and sessions made from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any

from tutor._core.annotations import get_signature
from tutor.engine.config import GraphConfig
from tutor.engine.diagnostics.suggestions import suggest_name
from tutor.engine.errors import ConfigError
from tutor.engine.graph.handles import format_node_names
from tutor.trace.topology import is_langgraph, require_compiled
from tutor.widgets.form import Choices, Form, FormField, get_parameter_fields, get_state_fields
from tutor.widgets.playground.session import EngineSession, PlaygroundSession
lazy from tutor.widgets.playground.langgraph_session import LangGraphSession


@dataclass(frozen=True)
class PlaygroundOptions:
    builder_or_graph: Any
    state: Any
    settings: Mapping[str, Any]
    labels: Mapping[str, str]
    choices: Mapping[str, Choices]
    pause_before: list[str]
    max_iterations: int

    def __post_init__(self) -> None:
        GraphConfig(max_iterations=self.max_iterations)  # validates the number
        if not callable(self.builder_or_graph):
            self.create_session({})  # validates the graph
        has_fields = is_dataclass(self.state) or hasattr(self.state, "model_fields_set")
        if isinstance(self.state, type) or not (has_fields or isinstance(self.state, dict)):
            raise ConfigError(
                "The playground starts from one state, such as Ticket(...), not "
                f"{self.state!r:.80}."
            )
        parameter_names = [field.name for field in self._get_parameter_fields()]
        names = [*parameter_names, *(field.name for field in get_state_fields(self.state))]
        require_known_names("settings", self.settings, parameter_names, "parameter")
        require_known_names("labels", self.labels, names, "parameter or field")
        require_known_names("choices", self.choices, names, "parameter or field")

    def create_settings_form(self) -> Form:
        return Form(self._get_parameter_fields(), self.labels, self.choices)

    def create_state_form(self, state: Any, state_type: type | None = None) -> Form:
        return Form(get_state_fields(state, state_type), self.labels, self.choices)

    def create_session(self, settings: dict[str, Any]) -> PlaygroundSession:
        graph = self.builder_or_graph
        if callable(graph):
            arguments = get_signature(graph).bind_partial()
            arguments.arguments.update(settings)
            graph = graph(*arguments.args, **arguments.kwargs)
        if is_langgraph(graph):
            return LangGraphSession(graph, self.max_iterations)
        return EngineSession(require_compiled(graph), self.max_iterations)

    def _get_parameter_fields(self) -> list[FormField]:
        builder = self.builder_or_graph
        return get_parameter_fields(builder, self.settings) if callable(builder) else []


def require_known_names(option: str, names: Iterable[str], known: list[str], kind: str) -> None:
    for name in names:
        if name not in known:
            listing = f"There are: {format_node_names(known) or 'none'}."
            fix = suggest_name(str(name), known) or listing
            raise ConfigError(f"{option}= names {name!r}, and there is no such {kind}. {fix}")
