"""One call to an agent: a checkpointed run that pauses after each turn until a reply arrives."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from tutor.blocks.conditions import run_tools, to_fields
from tutor.blocks.errors import CallError, format_value
from tutor.blocks.plan import TurnPlan
from tutor.blocks.routing import choose_transition
from tutor.blocks.state import CallState, Kpi
from tutor.engine.config import GraphConfig
from tutor.engine.events import Result
from tutor.trace.engine.recorder import create_builder
from tutor.trace.recorder import record
from tutor.trace.trace import Trace

if TYPE_CHECKING:
    from tutor.blocks.agent import Agent

MAX_REPLY_LENGTH = 10_000  # characters

Update = Callable[[CallState], CallState]
Script = Iterable[str | Mapping[str, object]]


class TranscriptLine(NamedTuple):
    speaker: Literal["agent", "caller", "system"]
    text: str


class Call:
    """Made by `agent.start()`. Its properties are read from the thread's checkpoints."""

    def __init__(self, agent: Agent, config: GraphConfig, resume: bool = False) -> None:
        self.agent, self.config = agent, config
        self._traces: list[Trace] = []
        if not resume:
            self._run(CallState())
        elif (turn_id := self._finish_interrupted_reply().state.turn_id) not in agent.turns:
            raise CallError(
                f"The stored call is in turn {format_value(turn_id)}, and this agent has no such "
                "turn. Resume it with the agent that started it."
            )

    def say(self, words: str) -> list[str]:
        """Speak as the caller, and return what the agent says next."""
        if not isinstance(words, str) or len(words) > MAX_REPLY_LENGTH:
            raise CallError(
                f"A reply is text of at most {MAX_REPLY_LENGTH:,} characters, not "
                f"{format_value(words)}."
            )

        def apply_reply(state: CallState, plan: TurnPlan) -> CallState:
            if token := plan.turn.wait_token:
                raise CallError(
                    f"Turn {format_value(state.turn_id)} waits for an outside system, not for "
                    "the caller. "
                    f"Answer it with call.deliver({token!r}, {{...}})."
                )
            tools = self.agent.tools
            names = tools if plan.tools is None else plan.tools
            return replace(
                state, heard=words, fields=run_tools({n: tools[n] for n in names}, words)
            )

        return self._resume_with(apply_reply)

    def deliver(self, token: str, data: Mapping[str, object]) -> list[str]:
        """Answer a wait turn as the outside system, and return what the agent says next."""
        if not isinstance(data, Mapping):
            raise CallError(
                f"Deliver a dict, such as {{'found': 'yes'}}, not {format_value(data)}."
            )

        def apply_delivery(state: CallState, plan: TurnPlan) -> CallState:
            expected_token = plan.turn.wait_token
            if not expected_token or token != expected_token:
                raise CallError(
                    f"Nothing waits for {format_value(token)}. Turn "
                    f"{format_value(state.turn_id)} waits for "
                    + (
                        f"{format_value(expected_token)}."
                        if expected_token
                        else "the caller: use call.say(...)."
                    )
                )
            return replace(state, heard="", fields={}, external=to_fields(data))

        return self._resume_with(apply_delivery)

    def follow_script(self, script: Script) -> None:
        """Give each line to `say` or `deliver`, until one of them ends the call."""
        for line in script:
            if self._traces and self._traces[-1].ending["kind"] == "finished":
                break
            if isinstance(line, Mapping):
                self.deliver(self.waiting_for or "", line)
            else:
                self.say(line)

    @property
    def state(self) -> CallState:
        return self.agent.graph.last_result(self.config).state

    @property
    def turn_id(self) -> str:
        return self.state.turn_id

    @property
    def ended(self) -> bool:
        return self.agent.graph.last_result(self.config).status == "finished"

    @property
    def kpis(self) -> list[Kpi]:
        if not (state := self.state).kpi_offset:
            return list(state.kpis)
        kpis: list[Kpi] = []
        for checkpoint in self.agent.graph.history(self.config):
            kpis[checkpoint.state.kpi_offset :] = checkpoint.state.kpis
        return kpis

    @property
    def misses(self) -> int:
        """How many replies in a row have left the call in this turn."""
        return self.state.misses

    @property
    def waiting_for(self) -> str | None:
        """The token to deliver, while the call is in a wait turn."""
        return self.agent.turns[self.turn_id].turn.wait_token or None

    @property
    def messages(self) -> list[str]:
        """All that the agent has said."""
        return [line.text for line in self.transcript if line.speaker == "agent"]

    @property
    def transcript(self) -> list[TranscriptLine]:
        lines: list[TranscriptLine] = []
        for before, after in pairwise(self.agent.graph.history(self.config)):
            state = after.state
            if after.step == 0:  # the thread held an earlier call
                lines = []
            elif after.step > before.step:
                lines += [TranscriptLine("agent", words) for words in state.said]
            elif before.paused and state.heard:
                lines.append(TranscriptLine("caller", state.heard))
            elif before.paused:
                turn = self.agent.turns.get(state.turn_id)
                token = turn.turn.wait_token if turn else ""
                delivery = TranscriptLine("system", f"{token}: {state.external}")
                lines.append(delivery if token else TranscriptLine("caller", ""))
        return lines

    @property
    def trace(self) -> Trace:
        """The call as one run, for `tutor.play`. A resumed call's trace starts at the resume."""
        if not self._traces:
            builder = create_builder(self.agent.graph, self.config)
            return builder.build({"kind": "finished" if self.ended else "paused"})
        # A visit to a turn is its question and the reply, so the reply is not shown as an edit.
        return _join_traces(self._traces).fold_edits()

    def _run(self, start: CallState | None = None, update: Update | None = None) -> list[str]:
        """Run to the next pause, and return the agent's messages."""
        trace = record(self.agent.graph, start, self.config, update=update)
        self._traces.append(trace)
        if trace.ending["kind"] == "failed":
            raise CallError(trace.ending["message"])
        _, *states = trace.states()
        return [words for state in states for words in state["said"]]

    def _finish_interrupted_reply(self) -> Result[CallState]:
        """Complete a reply that stopped midway, as in a killed process. Return the last result."""
        result = self.agent.graph.last_result(self.config)
        if result.status not in ("running", "failed"):
            return result
        self._run()
        return self.agent.graph.last_result(self.config)

    def _resume_with(self, apply_input: Callable[[CallState, TurnPlan], CallState]) -> list[str]:
        def update(state: CallState) -> CallState:
            plan = self.agent.turns[state.turn_id]
            return choose_transition(plan, apply_input(state, plan), self.agent.model)

        if self._finish_interrupted_reply().status == "finished":
            raise CallError(
                f"This call ended in turn {format_value(self.turn_id)}, which has no edges. "
                "Make a new one with agent.start()."
            )
        return self._run(update=update)

    def __repr__(self) -> str:
        return f"<Call {'ended ' * self.ended}in turn {self.turn_id}>"


def _join_traces(traces: list[Trace]) -> Trace:
    """Join recursively by halves, since each join iterates over its whole first operand."""
    if len(traces) == 1:
        return traces[0]
    middle = len(traces) // 2
    return _join_traces(traces[:middle]).join(_join_traces(traces[middle:]))
