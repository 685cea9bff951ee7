"""Each turn's transitions in evaluation order, with the fallback that applies to each."""

from collections.abc import Iterator
from dataclasses import dataclass

from tutor.blocks.schema import AgentFile, Block, Condition, Edge, KpiRule, Looping, Target, Turn
from tutor.blocks.state import Kpi
from tutor.engine.graph.nodes import find_reachable


@dataclass(frozen=True)
class Fallback:
    """One `looping`."""

    name: str  # of its node
    threshold: int
    messages: tuple[str, ...]
    kpis: tuple[Kpi, ...]
    target: str  # a turn id


@dataclass(frozen=True)
class TurnTransition:
    target: str  # a turn id; a transition back to its own turn is a miss
    conditions: tuple[Condition, ...] = ()
    kpis: tuple[Kpi, ...] = ()
    reprompt: str = ""
    fallback: Fallback | None = None
    counts_uses: bool = False  # its fallback counts how often it is taken, and not misses


@dataclass(frozen=True)
class TurnPlan:
    turn: Turn
    tools: list[str] | None  # None for all of them
    transitions: tuple[
        TurnTransition, ...
    ]  # the last always holds; a turn that ends the call has none

    @property
    def miss_limit(self) -> int | None:
        fallback = self.transitions[-1].fallback if self.transitions else None
        return fallback.threshold if fallback and not self.transitions[-1].counts_uses else None

    def get_targets(self) -> list[str]:
        fallbacks = [transition.fallback for transition in self.transitions if transition.fallback]
        return [transition.target for transition in self.transitions] + [
            fallback.target for fallback in fallbacks
        ]


def get_turn_node_name(turn_id: str) -> str:
    return f"turn {turn_id}"


def plan_turns(file: AgentFile) -> dict[str, TurnPlan]:
    planner = _Planner(file)
    return {
        turn.turn_id: TurnPlan(turn, block.tools, planner.plan_transitions(block, turn))
        for block, turn in file.iterate_turns()
    }


def find_reachable_turns(plans: dict[str, TurnPlan]) -> dict[str, TurnPlan]:
    """The turns that a call can reach, in written order."""
    reachable_ids = find_reachable(
        [next(iter(plans))], {name: plan.get_targets() for name, plan in plans.items()}
    )
    return {turn_id: plan for turn_id, plan in plans.items() if turn_id in reachable_ids}


class _Planner:
    def __init__(self, file: AgentFile) -> None:
        self.first_turns = {block.block_id: block.turns[0].turn_id for block in file.blocks}
        self.fallbacks: dict[int, Fallback] = {}

    def plan_transitions(self, block: Block, turn: Turn) -> tuple[TurnTransition, ...]:
        transitions = []
        for transition in self._iterate_transitions(block, turn) if turn.edges else ():
            transitions.append(transition)
            if not transition.conditions:
                break  # later transitions are unreachable
        return tuple(transitions)

    def _iterate_transitions(self, block: Block, turn: Turn) -> Iterator[TurnTransition]:
        current_turn_id = turn.turn_id
        loop = next((edge for edge in turn.edges if edge.type == "loop"), Edge(type="loop"))
        # A loop condition that stays in the turn has a limit for its own matches only.
        exit_conditions = [
            c
            for c in loop.conditions
            if self._resolve_target(c.connect_to, current_turn_id) != current_turn_id
        ]
        miss_fallback = self._find_nearest_fallback(*exit_conditions, loop, block)

        for edge in turn.edges:
            if edge is not loop:
                target = self._resolve_target(edge.connect_to, current_turn_id)
                edge_fallback = self._find_nearest_fallback(*edge.conditions, edge)
                yield TurnTransition(
                    target,
                    tuple(edge.conditions),
                    _create_kpis(edge.kpis),
                    fallback=edge_fallback
                    or (miss_fallback if target == current_turn_id else None),
                    counts_uses=edge_fallback is not None,
                )
        for condition in loop.conditions:
            if (
                target := self._resolve_target(condition.connect_to, current_turn_id)
            ) != current_turn_id:
                yield TurnTransition(target, (condition,))
            else:
                fallback = self._find_nearest_fallback(condition) or miss_fallback
                yield TurnTransition(
                    current_turn_id, (condition,), _create_kpis(loop.kpis), loop.content, fallback
                )
        yield TurnTransition(
            current_turn_id, (), _create_kpis(loop.kpis), loop.content, miss_fallback
        )

    def _resolve_target(self, target: Target | None, current_turn_id: str) -> str:
        return (target.turn_id or self.first_turns[target.block_id]) if target else current_turn_id

    def _find_nearest_fallback(self, *owners: Condition | Edge | Block) -> Fallback | None:
        return next((self._get_fallback(owner.looping) for owner in owners if owner.looping), None)

    def _get_fallback(self, looping: Looping) -> Fallback:
        """Turns that share a block's `looping` share its node."""
        if id(looping) not in self.fallbacks:
            self.fallbacks[id(looping)] = Fallback(
                f"fallback {len(self.fallbacks) + 1}",
                looping.threshold,
                tuple(looping.messages),
                _create_kpis(looping.kpis),
                self._resolve_target(looping.connect_to, ""),
            )
        return self.fallbacks[id(looping)]


def _create_kpis(rules: list[KpiRule]) -> tuple[Kpi, ...]:
    return tuple(Kpi(rule.kpi_name, rule.value.default, rule.kpi_type) for rule in rules)
