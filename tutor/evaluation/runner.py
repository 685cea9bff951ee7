"""Running each example of a dataset, several at once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from typing import Any
from uuid import uuid4

from tutor._core.environment import is_in_notebook
from tutor.engine.config import GraphConfig
from tutor.engine.errors import ConfigError
from tutor.engine.runtime.executor import BackgroundCall, call_with_timeout, wait_for_item
from tutor.evaluation.dataset import Example, validate_examples
from tutor.evaluation.progress import open_progress_bar
from tutor.evaluation.results import Evaluation, EvaluationInterrupted
from tutor.evaluation.scoring import ScoredRun, Scorer, score_trace, validate_scorers
from tutor.trace.error_text import format_error
from tutor.trace.recorder import record
from tutor.trace.topology import get_topology, is_langgraph
from tutor.trace.trace import Trace
lazy from tutor.evaluation.table import render_results_html
lazy from tutor.view.display import display_html

_INTERRUPTED_ERROR = "The evaluation was interrupted before this run finished."


def evaluate(
    graph: Any,
    examples: Iterable[Example],
    scorers: Iterable[Scorer],
    *,
    repetitions: int = 1,
    concurrency: int = 4,
    timeout: float | None = None,
    config: Any = None,
    progress: bool = True,
) -> Evaluation:
    """Run a graph of either engine `repetitions` times on each example, and score each run.

    At most `concurrency` runs overlap, and each may take `timeout` seconds. Each gets `config`,
    with a thread id of its own.
    """
    get_topology(graph)  # raises for anything that is not a compiled graph
    dataset, functions = validate_examples(examples), validate_scorers(scorers)
    for name, value in (("repetitions", repetitions), ("concurrency", concurrency)):
        if type(value) is not int or value < 1:
            raise ConfigError(f"{name} must be an integer of at least 1, not {value!r:.80}.")
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise ConfigError(f"timeout must be a number of seconds above 0, not {timeout!r:.80}.")

    def run_example(example: Example) -> ScoredRun:
        def record_run() -> Trace:
            return record(graph, example.copy_input(), _create_run_config(graph, config))

        try:
            trace = record_run() if timeout is None else call_with_timeout(record_run, timeout)
        except Exception as error:
            return ScoredRun(example, None, error=f"The run failed with {format_error(error)}")
        return score_trace(trace, example, functions)

    planned = [example for example in dataset for _ in range(repetitions)]
    runs = [ScoredRun(example, None, error=_INTERRUPTED_ERROR) for example in planned]

    def store_run(index: int) -> None:
        runs[index] = run_example(planned[index])

    tasks = [partial(store_run, index) for index in range(len(planned))]
    try:
        with open_progress_bar(len(tasks), is_enabled=progress) as advance:
            _run_tasks(tasks, concurrency, advance)
    except KeyboardInterrupt:
        results = Evaluation(tuple(runs), is_complete=False)
        display_html(render_results_html(results.runs) if is_in_notebook() else "", repr(results))
        raise EvaluationInterrupted(results) from None
    return Evaluation(tuple(runs))


def _create_run_config(graph: Any, config: Any) -> Any:
    """On a shared thread, one run would continue the conversation of another."""
    thread_id = f"evaluation-{uuid4().hex}"
    if isinstance(config, GraphConfig) and config.checkpointer is not None:
        return replace(config, thread_id=thread_id)
    if is_langgraph(graph) and isinstance(config, Mapping | None):
        settings = dict(config or {})
        configurable = {**settings.get("configurable", {}), "thread_id": thread_id}
        return settings | {"configurable": configurable}
    return config


def _run_tasks(
    tasks: Sequence[Callable[[], None]], concurrency: int, on_done: Callable[[], None]
) -> None:
    """Unlike in a thread pool, an interrupt cancels the tasks that are running."""
    finished: SimpleQueue[BackgroundCall] = SimpleQueue()
    calls = [BackgroundCall(task, finished.put) for task in tasks]
    try:
        for call in calls[:concurrency]:
            call.start()
        for index in range(concurrency, concurrency + len(calls)):
            wait_for_item(finished).get_result()  # raises at once for pytest.skip or SystemExit
            if index < len(calls):
                calls[index].start()
            on_done()
    except BaseException:
        for call in calls:
            call.cancel()
        raise
