"""CompiledGraph: the methods that start, resume and inspect a run."""

from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from tutor._core.rendering import render_graph
from tutor.engine.config import GraphConfig
from tutor.engine.errors import ConfigError, create_validation_error
from tutor.engine.events import Event, Listener, Result
from tutor.engine.graph.handles import START, format_node_name
from tutor.engine.graph.nodes import Node
from tutor.engine.graph.routes import RoutingTable
from tutor.engine.graph.state_type import is_state
from tutor.engine.runtime.context import Run, current_caller, run_nested
from tutor.engine.runtime.run_state import RunState
from tutor.engine.runtime.scheduler import run_graph
lazy from tutor.engine.checkpoint.history import CheckpointHistory
lazy from tutor.engine.diagnostics import runtime_errors
lazy from tutor.engine.diagnostics.suggestions import suggest_name
lazy from tutor.engine.runtime import streaming

if TYPE_CHECKING:
    from tutor.engine.graph.builder import StateGraph

DEFAULT_CONFIG = GraphConfig()


class CompiledGraph[S]:
    def __init__(self, builder: StateGraph[S], nodes: dict[str, Node]) -> None:
        self.builder, self.state_type, self.nodes = builder, builder.state_type, nodes
        self.routing_table = RoutingTable(nodes)
        self._all_names = set(self.get_node_names())

    def invoke(self, state: S, config: GraphConfig | None = None) -> Result[S]:
        """Run from START until the end or a pause."""
        return self.run(state, config)

    def resume(self, config: GraphConfig, update: Callable[[S], S] | None = None) -> Result[S]:
        """Continue from the thread's last checkpoint. `update(state)` may edit the state first."""
        return self.run(None, config, update, resume=True)

    def stream(self, state: S | None, config: GraphConfig | None = None) -> Iterator[Event]:
        """Run, and yield each event as it happens. A state of None resumes the thread."""
        return streaming.stream(partial(self.run, state, config, None, resume=state is None))

    def astream(self, state: S | None, config: GraphConfig | None = None) -> AsyncIterator[Event]:
        return streaming.astream(partial(self.run, state, config, None, resume=state is None))

    async def ainvoke(self, state: S, config: GraphConfig | None = None) -> Result[S]:
        return await streaming.run_in_background(partial(self.invoke, state, config))

    async def aresume(
        self, config: GraphConfig, update: Callable[[S], S] | None = None
    ) -> Result[S]:
        return await streaming.run_in_background(partial(self.resume, config, update))

    def last_result(self, config: GraphConfig) -> Result[S]:
        """Return the thread's last checkpoint."""
        return CheckpointHistory(self, config).read_latest().to_result()

    def history(self, config: GraphConfig) -> list[Result[S]]:
        """Return every checkpoint of the thread, oldest first."""
        checkpoints = CheckpointHistory(self, config).read_checkpoints()
        return [checkpoint.to_result(index) for index, checkpoint in enumerate(checkpoints)]

    def fork(
        self,
        config: GraphConfig,
        at: int | Result[S],
        update: Callable[[S], S] | None = None,
        *,
        thread_id: str | None = None,
    ) -> GraphConfig:
        """Copy the thread up to one checkpoint, and return the config that resumes the copy.

        `at` is an item of `history`, or a step of the thread's latest run. After an `update`,
        the routers that followed that step choose again.
        """
        history = CheckpointHistory(self, config)
        fork_config = replace(config, thread_id=thread_id or history.find_unused_thread_id())
        history.copy_to(CheckpointHistory(self, fork_config), at, update)
        return fork_config

    def run(
        self,
        state: S | None,
        config: GraphConfig | None,
        update: Callable[[S], S] | None = None,
        listener: Listener | None = None,
        resume: bool = False,
    ) -> Result[S]:
        """Start or resume a run, and send its events to `listener`. All other methods call this."""
        self.require_unchanged()
        if not (resume or type(state) is self.state_type or is_state(state, self.state_type)):
            raise runtime_errors.create_input_error(state, self.state_type)
        config = DEFAULT_CONFIG if config is None and not resume else self._require_config(config)
        if config.checkpointer is None and not resume:
            return _start_run(Run(self, RunState(state, {}), config, listener))
        history = CheckpointHistory(self, config)
        with history.lock():
            run_state = history.prepare_resume(update) if resume else RunState(state, {})
            writer = history.create_writer(run_state, starts_run=not resume)
            return _start_run(Run(self, run_state, config, listener, writer))

    def require_unchanged(self) -> None:
        if self.builder.has_uncompiled_changes:
            self._reject_change()

    def get_node_names(self) -> list[str]:
        """Return the name of every node, including those inside subgraphs."""
        subgraphs = [node.subgraph for node in self.nodes.values() if node.subgraph]
        inner_names = [name for subgraph in subgraphs for name in subgraph.get_node_names()]
        return list(dict.fromkeys([name for name in self.nodes if name != START] + inner_names))

    def _reject_change(self, *args: object, **options: object) -> NoReturn:
        raise create_validation_error(
            "changed_after_compile",
            "This graph was changed after compile(), and a compiled graph keeps its topology. "
            "Add all nodes and edges to the StateGraph first, then call compile() again.",
        )

    node = edge = conditional_edge = loop = _reject_change

    def _require_config(self, config: object) -> GraphConfig:
        if not isinstance(config, GraphConfig):
            raise ConfigError(f"A run's config must be a GraphConfig(...), not {config!r:.80}.")
        for name in (*config.interrupt_before, *config.interrupt_after):
            if name not in self._all_names:
                raise ConfigError(
                    f"The config has an interrupt at {format_node_name(name)}, but there is no "
                    f"such node. {suggest_name(name, self.get_node_names())}".strip()
                )
        return config

    def __repr__(self) -> str:
        return f"<Graph of {self.state_type.__name__}: {', '.join(self.get_node_names())}>"

    def _repr_html_(self) -> str | None:
        return render_graph(self)


def _start_run(run: Run) -> Result[Any]:
    return run_nested(run, run_graph) if current_caller.get() else run_graph(run)
