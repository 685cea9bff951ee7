"""The features that release 0.1.0 timed, for `bench_release`."""

import itertools
from dataclasses import dataclass, replace

import tutor
from tutor import END, START, Chat, GraphConfig, ScriptedModel, StateGraph
from tutor.blocks import parse_agent
from tutor.view.player import player_html

SIZES = 10, 100, 1000
CONFIG = GraphConfig(max_iterations=10_000)
TURN = """\
      - turn_id: '{0}'
        content: Say next.
        edges:
          - conditions: [{{nlu: They say next, examples: [next]}}]
            connect_to: {{turn_id: '{1}'}}
"""


@dataclass(frozen=True)
class Log:
    lines: tuple[str, ...] = ()


def append_line(log):
    return replace(log, lines=(*log.lines, "one more line"))


def build_cycle(step_count, node_count=2, state_type=Log, function=append_line, prefix="n"):
    """Each call of `function` must add one item to the state's `lines`."""
    graph = StateGraph(state_type)
    nodes = [graph.node(f"{prefix}{index}", function) for index in range(node_count)]
    for source, target in itertools.pairwise([START, *nodes]):
        source >> target
    graph.conditional_edge(
        nodes[-1], lambda log: END if len(log.lines) >= step_count else nodes[0], [nodes[0], END]
    )
    return graph.compile()


def count_stock(item: str) -> int:
    """How many are left."""
    return len(item)


def create_agent_text(turn_count, template=TURN):
    turns = "".join(template.format(index, (index + 1) % turn_count) for index in range(turn_count))
    return f"blocks:\n  - block_id: main\n    turns:\n{turns}"


def create_run_workloads(size, directory):
    graph, thread_ids = build_cycle(size), map(str, itertools.count())
    checkpointer = tutor.SqliteCheckpointer(directory / "checkpoints.db")

    def run_and_fork():
        config = replace(CONFIG, thread_id=f"{size}-{next(thread_ids)}", checkpointer=checkpointer)
        graph.invoke(Log(), config)
        graph.resume(graph.fork(config, size // 2))
        assert len(graph.history(config)) > size

    return {
        "compile, nodes": lambda: build_cycle(size, size),
        "stream, steps": lambda: list(graph.stream(Log(), CONFIG)),
        "record, steps": lambda: tutor.record(graph, Log(), CONFIG),
        "SQLite run, fork and history, steps": run_and_fork,
    }


def create_view_workloads(size, directory):
    trace = tutor.record(build_cycle(size), Log(), CONFIG)
    long_chain = build_cycle(size, size)
    return {
        "player, steps": lambda: player_html(trace),
        "record and player, nodes": lambda: player_html(tutor.record(long_chain, Log(), CONFIG)),
        "save_html, steps": lambda: tutor.save_html(trace, directory / "run.html"),
        "save_svg, steps": lambda: tutor.save_svg(trace, directory / "run.svg"),
        "playground, nodes": lambda: tutor.playground(long_chain, Log(), max_iterations=10_000),
    }


def create_agent_workloads(size, directory):
    script = [*[tutor.call("count_stock", item="funghi")] * size, "Done."]
    agent, chat = tutor.tool_agent(ScriptedModel(script), [count_stock]), Chat().say("Any funghi?")
    agent_text, block_agent = create_agent_text(size), parse_agent(create_agent_text(3))

    return {
        "tool loop, calls": lambda: agent.invoke(chat, CONFIG),
        "Block agent loading, turns": lambda: parse_agent(agent_text),
        "Block agent call, replies": lambda: block_agent.run(["next"] * size).trace,
    }


def create_workloads(size, directory):
    factories = create_run_workloads, create_view_workloads, create_agent_workloads
    return {name: work for create in factories for name, work in create(size, directory).items()}
