"""Seeded random graphs, whose nodes' own log of what ran and what it saw is the oracle."""

import threading
from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from itertools import count
from random import Random

import pytest
from langgraph._internal._runnable import RunnableCallable
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send, interrupt

import tutor
from tests.trace.langgraph.graphs import Log, assert_valid, create_config
from tutor.trace.diff import apply_changes


class State(Log):
    items: list  # only ever changed in place


@dataclass
class Entry:
    part: int  # how many resumes preceded it
    task: tuple[str, ...]  # "node:task id" for each level of nesting
    step: int
    seen: dict | None = None
    targets: list | None = None
    is_plain: bool = False
    mutation: str | None = None


class RandomGraph:
    def __init__(self, seed):
        self.random, self.part, self.entries = Random(seed), 0, []
        self._lock, self._counter = threading.Lock(), count()
        stops = self.random.sample(["n0", "n1", "n2", "n3"], self.random.choice([0, 0, 1]))
        builder = self._create_builder(depth=0)
        self.graph = builder.compile(checkpointer=InMemorySaver(), interrupt_before=stops)

    def _add_entry(self, config, state=None, **fields):
        metadata = config["metadata"]
        task = tuple(metadata["langgraph_checkpoint_ns"].split("|"))
        with self._lock:
            seen = state and {key: [*value] for key, value in state.items()}
            self.entries.append(Entry(self.part, task, metadata["langgraph_step"], seen, **fields))

    def _create_builder(self, depth):
        builder = StateGraph(State, output_schema=Log)
        names = [f"n{index}" for index in range(4 - depth)]
        self._add_router(builder, START, self._create_chooser(names, may_end=False))
        for index, name in enumerate(names):
            self._add_node(builder, name, names[index + 1 :], depth)
        return builder

    def _create_chooser(self, candidates, may_end=True):
        """Return a function that gives the same targets for the same length of the log."""
        seed = self.random.random()

        def choose_targets(state, config):
            random = Random(seed + len(state["log"]))
            options = [*candidates, END] if may_end else candidates
            chosen = random.sample(options, min(random.randint(1, 2), len(options)))
            if chosen[0] != END and random.random() < 0.3:
                chosen[:1] = [Send(chosen[0], {"log": [f"item {n}"], "items": []}) for n in (0, 1)]
            self._add_entry(config, targets=[getattr(target, "node", target) for target in chosen])
            return chosen

        return choose_targets

    def _add_router(self, builder, name, choose_targets):
        untraced = RunnableCallable(choose_targets, trace=False)  # as create_agent's routers are
        builder.add_conditional_edges(name, self.random.choice([choose_targets, untraced]))

    def _add_node(self, builder, name, later_names, depth):
        choose_targets = self._create_chooser(later_names)
        if depth < 2 and self.random.random() < 0.15:
            builder.add_node(name, self._create_builder(depth + 1).compile())
            self._add_router(builder, name, choose_targets)
            return
        action = self.random.choice(["write", "write", "nothing", "mutate", "interrupt"])
        routing = self.random.choice(["plain", "router", "command"])
        plain_targets = self.random.sample([*later_names, END], min(2, len(later_names) + 1))

        def run_node(state, config):
            self._add_entry(config, state)
            if action == "interrupt":
                interrupt(name)
            if action == "mutate":
                state["items"].append(mutation := f"mutation {next(self._counter)}")
                self._add_entry(config, mutation=mutation)
            update = {"log": [name]} if action in ("write", "interrupt") else None
            if routing == "plain":
                self._add_entry(config, targets=plain_targets, is_plain=True)
            return (
                Command(update=update, goto=choose_targets(state, config))
                if routing == "command"
                else update
            )

        builder.add_node(name, run_node)
        if routing == "router":
            self._add_router(builder, name, choose_targets)
        for target in plain_targets if routing == "plain" else ():
            builder.add_edge(name, target)

    def record_parts(self):
        config = create_config()
        parts = [tutor.record(self.graph, {"log": [], "items": []}, config)]
        while parts[-1].ending["kind"] == "paused":
            self.part += 1
            answers = {item.id: "yes" for item in self.graph.get_state(config).interrupts}
            parts.append(
                tutor.record(self.graph, Command(resume=answers) if answers else None, config)
            )
        return parts


def get_node(task):
    return task[-1].partition(":")[0]


def describe_expected_run(entries, part, scope):
    """Return the entry edges, and for each step its visits and edges, from the log alone."""
    depth = len(scope) + 1
    inside = [entry for entry in entries if entry.task[: len(scope)] == scope]
    own = [entry for entry in inside if len(entry.task) == depth]
    step_by_task = {entry.task: entry.step for entry in own}
    last_parts, edges, tasks = {}, defaultdict(set), defaultdict(dict)
    for entry in own:
        last_parts[entry.step] = entry.part
        targets = {*(entry.targets or ())}
        if entry.part != part and not entry.is_plain and targets != {END}:
            targets.discard(END)  # a checkpoint does not hold END among other choices
        edges[entry.step] |= {(get_node(entry.task), target) for target in targets}
    for entry in inside:
        if entry.part == part and len(entry.task) >= depth:
            tasks[step_by_task[entry.task[:depth]]][entry.task[:depth]] = None
    entry_edges, steps = [], []
    for step, step_tasks in sorted(tasks.items()):
        taken = sorted(edges[step]) if last_parts[step] == part else []
        if any(get_node(task) == START for task in step_tasks):
            entry_edges = taken
        else:
            visits = [describe_expected_visit(entries, part, task) for task in step_tasks]
            steps.append((sorted(visits, key=repr), taken))
    return entry_edges, steps


def describe_expected_visit(entries, part, task):
    for entry in entries:
        if (entry.task, entry.part) == (task, part) and entry.seen:
            return get_node(task), entry.seen["log"]
    return get_node(task), describe_expected_run(entries, part, task)


def describe_recorded_run(run, state):
    steps = []
    for step in run["steps"]:
        visits = []
        for visit in step["visits"]:
            if inner := visit.get("inner"):
                inner_state = apply_changes(state, inner["changes"])
                visits.append((visit["node"], describe_recorded_run(inner, inner_state)))
            else:
                seen = visit["send"]["payload"] if "send" in visit else state
                visits.append((visit["node"], seen["log"]))
        steps.append((sorted(visits, key=repr), sorted(map(tuple, step["arrows"]))))
        state = apply_changes(state, step["changes"])
    return sorted(map(tuple, run["entry"])), steps


def describe_finished_steps(trace):
    """A checkpoint does not hold a choice of END that came with other targets."""
    return [
        (state["log"], sorted(edge for edge in step["arrows"] if edge[1] != END))
        for step, state in zip(trace.data["steps"], list(trace.states())[1:], strict=True)
        if "unfinished" not in step
    ]


@pytest.mark.parametrize("seed", range(60))
def test_the_trace_matches_the_log_of_the_nodes(seed):
    random_graph = RandomGraph(seed)
    parts, entries = random_graph.record_parts(), random_graph.entries
    assert parts[-1].ending == {"kind": "finished"}
    for index, part in enumerate(parts):
        recorded = describe_recorded_run(assert_valid(part).data, part.data["input"])
        assert recorded == describe_expected_run(entries, index, ())
        assert_mutations_are_in_their_steps(part, [e for e in entries if e.part == index], entries)
    joined = assert_valid(reduce(tutor.Trace.join, parts))
    assert (joined.edits, joined.state) == ([], parts[-1].state)
    loaded = assert_valid(tutor.load_trace(random_graph.graph, create_config()))
    assert describe_finished_steps(loaded) == describe_finished_steps(joined)


def assert_mutations_are_in_their_steps(trace, part_entries, entries):
    step_by_task = {entry.task: entry.step for entry in entries}
    steps = sorted(
        {step_by_task[e.task[:1]] for e in part_entries if get_node(e.task[:1]) != START}
    )
    states = [set(state["items"]) for state in trace.states()]
    for entry in part_entries:
        if entry.mutation:
            index = steps.index(step_by_task[entry.task[:1]])
            assert entry.mutation not in states[index]
            seen = next(e.seen for e in part_entries if e.task == entry.task and e.seen)
            received_state = (
                len(entry.task) == 1 and seen["log"] == list(trace.states())[index]["log"]
            )
            if received_state or entry.mutation in states[-1]:
                assert entry.mutation in states[index + 1]
                assert trace.data["notices"]
