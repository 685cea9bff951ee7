"""The kernel's half of the chat. The browser's half is frontend/chat.entry.ts."""

import re
from typing import Any

from tutor._core.errors import TutorError
from tutor._core.redaction import redact_secrets
from tutor.blocks.agent import Agent
from tutor.blocks.call import Call
from tutor.blocks.errors import CallError
from tutor.blocks.plan import TurnPlan, get_turn_node_name
from tutor.view.markup import format_count, sanitize_text
from tutor.view.player import map_html
from tutor.widgets.base import Action, ActionWidget

MAX_LINES = 200  # of a longer call, the last ones are shown


class ChatWidget(ActionWidget):
    def __init__(self, agent: Agent) -> None:
        super().__init__("chat")
        self.call = agent.start()
        self._call_count = 1
        self._error = ""
        self.send_view()

    def apply_action(self, action: Action) -> None:
        self._error = ""
        try:
            if action["type"] == "new_call":
                self.call = self.call.agent.start()
                self._call_count += 1
            elif token := self.call.waiting_for:
                self.call.deliver(token, _parse_fields(action["text"]))
            else:
                self.call.say(action["text"])
        except TutorError as error:  # raised from a widget, it would vanish into Jupyter's log
            self._error = str(error)

    def reject_action(self, action: Action) -> None:
        if action["type"] == "reply":
            self._error = f"“{action['text']}” was not sent, because the call had left that turn."

    def create_view(self) -> dict[str, Any]:
        call, transcript = self.call, self.call.transcript
        omitted_count = len(transcript) - MAX_LINES
        notes = []
        if omitted_count > 0:
            notes.append(f"{format_count(omitted_count, 'earlier line')} left out.")
        if unreachable := ", ".join(call.agent.unreachable):
            notes.append(f"Not in the diagram, as nothing leads there: turn {unreachable}.")
        return {
            # Replies that are typed ahead stay valid for as long as the call is in the same turn.
            "revision": f"{self._call_count} {call.turn_id}",
            "startRevision": f"{self._call_count + 1} {next(iter(call.agent.turns))}",
            "mode": "ended" if call.ended else "system" if call.waiting_for else "caller",
            "lines": [[line.speaker, _format_text(line.text)] for line in transcript[-MAX_LINES:]],
            "facts": {name: _format_text(text) for name, text in _get_facts(call).items()},
            "notes": [*map(_format_text, notes)],
            "error": _format_text(self._error),
            "diagram": _render_diagram(call),
        }


def _format_text(text: str) -> str:
    return sanitize_text(redact_secrets(text))


def _parse_fields(text: str) -> dict[str, str]:
    """Parse "found=yes, city=Rome, Italy": a comma starts a new field only before a name=."""
    pairs = [part.partition("=") for part in re.split(r",(?=[^,=]*=)", text)]
    if not all(name.strip() and separator for name, separator, _ in pairs):
        raise CallError("This turn waits for an outside system. Answer as it would: found=yes")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _get_facts(call: Call) -> dict[str, str]:
    plan = call.agent.turns[call.turn_id]
    facts = {"Turn": ": ".join(filter(None, [call.turn_id, plan.turn.name]))}
    if call.ended:
        facts["Turn"] += " (the call has ended)"
    else:
        facts["Turn"] += f" (waits for {call.waiting_for})" if call.waiting_for else ""
        facts["Misses"] = _format_misses(call.misses, plan)
    kpis = [f"{kpi.name} = {kpi.value}" for kpi in call.kpis[-MAX_LINES:]]
    return facts | {"KPIs": "\n".join(kpis) or "none yet"}


def _render_diagram(call: Call) -> str:
    """Each turn that can be missed shows its latest count, even 0, so the layout is stable."""
    misses = {}
    for checkpoint in call.agent.graph.history(call.config):
        misses[checkpoint.state.turn_id] = checkpoint.state.misses
    notes = {
        get_turn_node_name(turn_id): f"misses: {_format_misses(misses.get(turn_id, 0), plan)}"
        for turn_id, plan in call.agent.turns.items()
        if any(transition.target == turn_id for transition in plan.transitions)
    }
    return map_html(call.trace, lit=[get_turn_node_name(call.turn_id)], notes=notes)


def _format_misses(miss_count: int, plan: TurnPlan) -> str:
    return f"{miss_count} of {plan.miss_limit}" if plan.miss_limit else f"{miss_count}, no limit"
