"""Routing a reply: choosing a transition, and counting towards its fallback."""

from dataclasses import replace

from tutor.agents.model import ChatModel
from tutor.blocks.conditions import evaluate_condition
from tutor.blocks.plan import Fallback, TurnPlan, TurnTransition
from tutor.blocks.state import CallState


def choose_transition(plan: TurnPlan, state: CallState, model: ChatModel | None) -> CallState:
    """Store the first transition whose conditions hold, and count it. The router follows it."""
    position, transition = next(
        (position, transition)
        for position, transition in enumerate(plan.transitions, 1)
        if all(evaluate_condition(condition, state, model) for condition in transition.conditions)
    )
    is_miss = transition.target == plan.turn.turn_id
    state = replace(state, way=position, misses=state.misses + 1 if is_miss else 0)
    if transition.fallback and transition.counts_uses:
        name = transition.fallback.name
        state = replace(state, uses=state.uses | {name: state.uses.get(name, 0) + 1})
    if get_due_fallback(transition, state):
        return state
    return state.add_kpis(transition.kpis)


def get_due_fallback(transition: TurnTransition, state: CallState) -> Fallback | None:
    if transition.fallback is None:
        return None
    count = state.uses.get(transition.fallback.name, 0) if transition.counts_uses else state.misses
    return transition.fallback if count >= transition.fallback.threshold else None
