"""One thread's checkpoints: reading, resuming and forking them."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from typing import TYPE_CHECKING, Any

from tutor.engine import errors
from tutor.engine.checkpoint.codec import Encoder
from tutor.engine.checkpoint.format import Checkpoint, CheckpointDecoder, encode_checkpoint
from tutor.engine.checkpoint.log import CORRUPTION_ERRORS, CheckpointLog, LogHead
from tutor.engine.checkpoint.writer import CheckpointWriter
from tutor.engine.config import GraphConfig
from tutor.engine.events import Result
from tutor.engine.graph.handles import format_node_name
from tutor.engine.graph.routes import Route
from tutor.engine.runtime.context import Run
from tutor.engine.runtime.editing import edit_run_state, forget_edits, undo_routing
from tutor.engine.runtime.routing import choose_route
from tutor.engine.runtime.run_state import RunState

if TYPE_CHECKING:
    from tutor.engine.graph.compiled import CompiledGraph

type Update = Callable[[Any], Any]


class CheckpointHistory:
    def __init__(self, graph: CompiledGraph[Any], config: GraphConfig) -> None:
        if not isinstance(config, GraphConfig) or not config.checkpointer or not config.thread_id:
            raise errors.ConfigError(
                "There are no checkpoints to read without a checkpointer. Pass the config that "
                "started the run: GraphConfig(thread_id=..., checkpointer=...)."
            )
        self._graph, self._store, self._thread_id = graph, config.checkpointer, config.thread_id
        self._log = CheckpointLog(self._store, self._thread_id)

    def lock(self) -> AbstractContextManager[None]:
        return self._store.lock(self._thread_id)

    def create_writer(self, run_state: RunState, starts_run: bool) -> CheckpointWriter:
        if starts_run:
            self._log.prepare_new_run()
        return CheckpointWriter(self._log, run_state, starts_run)

    def read_latest(self) -> Checkpoint:
        return self._decode_head(self._read_head())

    def read_checkpoints(self) -> list[Checkpoint]:
        decoder = CheckpointDecoder(self._graph, self._thread_id)
        with self._report_corruption():
            heads = self._log.replay(self._store.read(self._thread_id))
            return [decoder.decode_checkpoint(head.document) for _, head in heads]

    def prepare_resume(self, update: Update | None) -> RunState:
        checkpoint = self.read_latest()
        if checkpoint.status == "finished":
            raise errors.AlreadyCompletedError(
                f"The run on thread {self._thread_id!r} has finished, so there is nothing to "
                "resume. Read its result with last_result(config), or start a new run with invoke."
            )
        run_state = checkpoint.run_state
        self._match_graph(run_state, self._graph)
        self._edit_checkpoint(checkpoint, update)
        if run_state.partial_step:
            run_state.partial_step.question = None
        return run_state

    def find_unused_thread_id(self) -> str:
        thread_ids = (f"{self._thread_id}-fork-{index}" for index in count(1))
        return next(each for each in thread_ids if not any(self._store.read_reversed(each)))

    def copy_to(
        self, fork: CheckpointHistory, at: int | Result[Any], update: Update | None
    ) -> None:
        if not (texts := self._store.read(self._thread_id)):
            raise self._create_not_found_error()
        with self._report_corruption():
            record_index, head = self._find_checkpoint(at, texts)
        checkpoint = self._decode_head(head)
        run_state, status, starts_run, *_ = checkpoint
        self._edit_checkpoint(checkpoint, update)
        if update is not None:
            undo_routing(run_state)
            self._match_graph(run_state, self._graph)
            if run_state.needs_routing:
                run_state.planned_route = choose_route(Run(self._graph, run_state, GraphConfig()))
        if status != "finished" or run_state.needs_routing:
            status = "paused"
        document = encode_checkpoint(Checkpoint(run_state, status, starts_run, True), Encoder())
        with fork.lock():
            if any(fork._store.read_reversed(fork._thread_id)):
                raise errors.CheckpointError(
                    f"Thread {fork._thread_id!r} already has checkpoints. Fork to a new "
                    "thread_id, or omit it to get an unused one."
                )
            fork._log.prepare_new_run()
            fork._log.append_checkpoint(document, preceding=texts[:record_index])

    def _edit_checkpoint(self, checkpoint: Checkpoint, update: Update | None) -> None:
        if not checkpoint.starts_fork:  # the run that stored an earlier edit has reported it
            forget_edits(checkpoint.run_state)
        if update is not None:
            edit_run_state(checkpoint.run_state, update, self._graph.state_type)

    def _find_checkpoint(self, at: int | Result[Any], texts: list[str]) -> tuple[int, LogHead]:
        """Return the record index and the head of an item of `history`, or of a step."""
        index, step = (at.save, at.step) if isinstance(at, Result) else (None, at)
        match, last_step = None, 0
        for checkpoint_index, (record_index, head) in enumerate(self._log.replay(texts)):
            if checkpoint_index == index:
                return record_index, head
            if head.document["starts_run"]:
                match = None
            last_step = head.document["run"]["step"]
            # A resume or a failure checkpoints a step again, and the first checkpoint counts.
            if match is None and type(step) is int and last_step == step:
                match = record_index, head._replace(entries=[])
        if match is None:
            raise errors.CheckpointNotFoundError(
                f"The latest run on thread {self._thread_id!r} has checkpoints for steps 0 to "
                f"{last_step}, and none for {step!r}. history(config) lists them."
            )
        return match

    def _read_head(self) -> LogHead:
        with self._report_corruption():
            head = self._log.read_head()
        if head is None:
            raise self._create_not_found_error()
        return head

    def _decode_head(self, head: LogHead) -> Checkpoint:
        with self._report_corruption():
            decoder = CheckpointDecoder(self._graph, self._thread_id)
            return decoder.decode_checkpoint(head.document, head.entries)

    def _match_graph(self, run_state: RunState, graph: CompiledGraph[Any]) -> None:
        """Require that `graph` has the nodes of `run_state`, and order its tasks for `graph`."""
        route = run_state.planned_route
        tasks = [*run_state.pending, *(route.tasks if route else ())]
        for task in [*tasks, *(run_state.last_tasks if run_state.needs_routing else ())]:
            if task.node not in graph.nodes:
                raise errors.CheckpointError(
                    f"Thread {self._thread_id!r} stopped at node {format_node_name(task.node)}, "
                    "and this graph has no such node. Resume it with the graph that started it."
                )
        if route:  # version 1 stored only its edges
            tasks = graph.routing_table.order_tasks(route.tasks)
            run_state.planned_route = Route(route.edges, tasks)
        if partial := run_state.partial_step:
            for task in partial.tasks:
                inner, subgraph = (
                    partial.subgraph_states.get(task.id),
                    graph.nodes[task.node].subgraph,
                )
                if inner and subgraph:
                    self._match_graph(inner, subgraph)

    def _create_not_found_error(self) -> errors.CheckpointNotFoundError:
        return errors.CheckpointNotFoundError(
            f"{self._store!r} has no checkpoints for thread {self._thread_id!r}. Use the same "
            "thread_id and checkpointer as invoke did: a new MemoryCheckpointer() is empty."
        )

    @contextmanager
    def _report_corruption(self) -> Iterator[None]:
        try:
            yield
        except CORRUPTION_ERRORS as error:
            raise errors.CheckpointCorruptedError(
                f"A checkpoint of thread {self._thread_id!r} is corrupted "
                f"({type(error).__name__}: {error}). Start the run again with invoke."
            ) from error
