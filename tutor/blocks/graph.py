"""An agent as a graph: one node for each turn, and one for each fallback."""

from collections.abc import Callable
from dataclasses import replace

from tutor.blocks.plan import Fallback, TurnPlan, TurnTransition, get_turn_node_name
from tutor.blocks.routing import get_due_fallback
from tutor.blocks.schema import Condition, Turn
from tutor.blocks.state import CallState
from tutor.engine.graph.builder import StateGraph
from tutor.engine.graph.compiled import CompiledGraph
from tutor.engine.graph.handles import END, START

Node = Callable[[CallState], CallState]


def build_graph(plans: dict[str, TurnPlan]) -> CompiledGraph[CallState]:
    graph = StateGraph(CallState)
    graph.edge(START, get_turn_node_name(next(iter(plans))))
    for turn_id, plan in plans.items():
        node = graph.node(
            get_turn_node_name(turn_id),
            _create_turn_node(plan),
            label=_format_turn_label(plan.turn),
        )
        if plan.transitions:
            graph.conditional_edge(node, _create_router(plan), targets=_get_edge_labels(plan))
        else:
            node >> END
    fallbacks = {
        transition.fallback.name: transition.fallback
        for plan in plans.values()
        for transition in plan.transitions
        if transition.fallback
    }
    for name, fallback in fallbacks.items():
        graph.node(
            name, _create_fallback_node(fallback), label=f"Fallback\nthreshold {fallback.threshold}"
        )
        graph.edge(name, get_turn_node_name(fallback.target))
    return graph.compile()


def _create_turn_node(plan: TurnPlan) -> Node:
    turn = plan.turn

    def speak(call: CallState) -> CallState:
        missed = call.way and call.turn_id == turn.turn_id
        message = (missed and plan.transitions[call.way - 1].reprompt) or turn.content
        return replace(call, turn_id=turn.turn_id, said=(message,) if message else (), way=0)

    return speak


def _create_fallback_node(fallback: Fallback) -> Node:
    def fall_back(call: CallState) -> CallState:
        uses = {name: count for name, count in call.uses.items() if name != fallback.name}
        call = call.add_kpis(fallback.kpis)
        return replace(call, said=fallback.messages, misses=0, way=0, uses=uses)

    return fall_back


def _create_router(plan: TurnPlan) -> Callable[[CallState], str]:
    def follow_transition(call: CallState) -> str:
        # The reply sets `way` at the pause. Until then it is 0, which selects the last transition.
        transition = plan.transitions[call.way - 1]
        fallback = get_due_fallback(transition, call)
        return fallback.name if fallback else get_turn_node_name(transition.target)

    return follow_transition


def _format_turn_label(turn: Turn) -> str:
    kind = "Wait turn" if turn.wait_token else "Turn"
    return f"{kind} {turn.turn_id}\n{turn.name or turn.content}".strip()


def _get_edge_labels(plan: TurnPlan) -> dict[str, str]:
    """Map each target to its label. Transitions with the same target share an edge."""
    labels: dict[str, list[str]] = {}
    for transition in plan.transitions:
        is_miss = transition.target == plan.turn.turn_id
        reason = (
            _format_transition(transition, plan)
            if not is_miss
            else "miss"
            if transition.fallback
            else "miss, no limit"
        )
        labels.setdefault(get_turn_node_name(transition.target), []).append(reason)
        if transition.fallback:
            ordinal = _format_ordinal(transition.fallback.threshold)
            reason = (
                f"{ordinal} time: {_format_transition(transition, plan)}"
                if transition.counts_uses
                else f"{ordinal} miss"
            )
            labels.setdefault(transition.fallback.name, []).append(reason)
    return {target: " or ".join(dict.fromkeys(reasons)) for target, reasons in labels.items()}


def _format_transition(transition: TurnTransition, plan: TurnPlan) -> str:
    default_label = "anything else" if len(plan.transitions) > 1 else "any reply"
    return " and ".join(map(_format_condition, transition.conditions)) or default_label


def _format_condition(condition: Condition) -> str:
    if condition.nlu:
        return f"\u201c{condition.nlu}\u201d"
    if condition.expected_value == "*":
        return f"has {condition.field}"
    return f"{condition.field} = {condition.expected_value}"


def _format_ordinal(number: int) -> str:
    suffixes = {} if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{suffixes.get(number % 10, 'th')}"
