"""Validation rules that span several keys of an agent file."""

from collections.abc import Collection, Iterator

from tutor.blocks.conditions import split_words
from tutor.blocks.errors import Problem, format_value
from tutor.blocks.schema import AgentFile, Block, Condition, Edge, Target, Turn
from tutor.blocks.yaml_loader import Document, KeyPath
from tutor.engine.diagnostics.suggestions import suggest_name

Violations = Iterator[tuple[KeyPath, str]]


class RuleChecker:
    def __init__(
        self, file: AgentFile, document: Document, tools: Collection[str], has_model: bool
    ) -> None:
        self.file, self.document, self.tools, self.has_model = file, document, tools, has_model
        # The key path of the first definition of each id.
        self.ids: dict[str, dict[str, KeyPath]] = {"turn_id": {}, "block_id": {}}
        for block_index, block in enumerate(file.blocks):
            self.ids["block_id"].setdefault(block.block_id, ("blocks", block_index))
            for turn_index, turn in enumerate(block.turns):
                self.ids["turn_id"].setdefault(
                    turn.turn_id, ("blocks", block_index, "turns", turn_index)
                )

    def find_problems(self) -> Iterator[Problem]:
        for index, block in enumerate(self.file.blocks):
            for path, message in self._check_block(block, ("blocks", index)):
                yield self.document.create_problem(path, message)

    def _check_block(self, block: Block, parent_path: KeyPath) -> Violations:
        yield from self._check_unique_id("block_id", block.block_id, parent_path)
        yield from self._check_looping(block, parent_path)
        for index, name in enumerate(block.tools or []):
            if name not in self.tools:
                fix = suggest_name(name, self.tools) or "Pass that function in tools=[...]."
                yield (
                    (*parent_path, "tools", index),
                    f"There is no tool {format_value(name)}. {fix}",
                )
        has_tools = bool(self.tools if block.tools is None else block.tools)
        for index, turn in enumerate(block.turns):
            path = (*parent_path, "turns", index)
            yield from self._check_unique_id("turn_id", turn.turn_id, path)
            yield from _check_wait_turn(turn, path)
            yield from self._check_single_loop_edge(turn, path)
            yield from _check_condition_kinds(turn, path)
            for edge_index, edge in enumerate(turn.edges):
                yield from self._check_edge(edge, turn, has_tools, (*path, "edges", edge_index))

    def _check_unique_id(self, key: str, value: str, parent_path: KeyPath) -> Violations:
        if (first_path := self.ids[key][value]) != parent_path:
            line = self.document.get_line((*first_path, key))
            yield (
                (*parent_path, key),
                f"The {key} {format_value(value)} is taken, on line {line}. Choose another.",
            )

    def _check_single_loop_edge(self, turn: Turn, parent_path: KeyPath) -> Violations:
        loops = [
            (*parent_path, "edges", n) for n, edge in enumerate(turn.edges) if edge.type == "loop"
        ]
        for path in loops[1:]:
            yield (
                path,
                f"A turn may have only one loop edge, and this turn has another on line "
                f"{self.document.get_line(loops[0])}. Merge them: one 'content', and all their "
                f"conditions in one list.",
            )

    def _check_edge(
        self, edge: Edge, turn: Turn, has_tools: bool, parent_path: KeyPath
    ) -> Violations:
        if edge.type == "edge":
            if not edge.connect_to:
                yield (
                    parent_path,
                    "This edge leads nowhere. Add 'connect_to', or make it 'type: loop'.",
                )
            if edge.content:
                yield (
                    (*parent_path, "content"),
                    "Only a loop edge has 'content'. Move it to the next turn.",
                )
        elif edge.connect_to and edge.connect_to != Target(turn_id=turn.turn_id):
            yield (
                (*parent_path, "connect_to"),
                "A loop edge stays in its own turn. Indent this 'connect_to' into one of its "
                "conditions, or into 'looping'.",
            )
        yield from self._check_target(edge.connect_to, parent_path)
        yield from self._check_looping(edge, parent_path)
        for index, condition in enumerate(edge.conditions):
            path = (*parent_path, "conditions", index)
            if message := self._check_condition(condition, turn, has_tools):
                yield path, message
            if edge.type == "edge" and condition.connect_to:
                yield (
                    (*path, "connect_to"),
                    "Only a condition of a loop edge has its own 'connect_to'. Line this one up "
                    "with the edge's 'conditions'.",
                )
            if edge.type == "loop" and not (condition.connect_to or condition.looping):
                yield path, "This loop condition leads nowhere. Give it a 'connect_to'."
            yield from self._check_target(condition.connect_to, path)
            yield from self._check_looping(condition, path)

    def _check_condition(self, condition: Condition, turn: Turn, has_tools: bool) -> str | None:
        expression = [condition.source, condition.field, condition.expected_value]
        if (condition.nlu or condition.examples) and any(expression):
            return "This is two conditions in one. Start the second with its own '- '."
        if not condition.nlu and not all(expression):
            return "A condition needs 'nlu', or all of 'source', 'field' and 'expected_value'."
        if turn.type == "wait" and condition.source != "external":
            return "A wait turn does not hear the caller. Use 'source: external' here."
        if condition.source == "tools" and not has_tools:
            return (
                f"No tool can fill the field {format_value(condition.field)}, as this block has "
                "none. "
                f"Pass a function in tools=[...]."
            )
        if condition.nlu and not self.has_model and not condition.examples:
            return "With no chat model, an NLU condition is judged by its 'examples'. Add some."
        if not all(map(split_words, condition.examples)):
            return "Each of the 'examples' needs at least one word."
        return None

    def _check_looping(self, owner: Block | Edge | Condition, parent_path: KeyPath) -> Violations:
        if owner.looping:
            yield from self._check_target(owner.looping.connect_to, (*parent_path, "looping"))

    def _check_target(self, target: Target | None, parent_path: KeyPath) -> Violations:
        if target is None:
            return
        target_ids = target.model_dump(exclude_defaults=True)
        if len(target_ids) != 1:
            yield (
                (*parent_path, "connect_to"),
                "'connect_to' takes one key: 'turn_id' or 'block_id'.",
            )
        for key, value in target_ids.items():
            if value not in self.ids[key]:
                fix = suggest_name(value, self.ids[key]) or "Add it, or name one that exists."
                yield (
                    (*parent_path, "connect_to", key),
                    f"'connect_to' names {key.removesuffix('_id')} {format_value(value)}, which "
                    "does "
                    f"not exist. {fix}",
                )


def _check_wait_turn(turn: Turn, parent_path: KeyPath) -> Violations:
    if (turn.type == "wait") != bool(turn.wait_token):
        yield parent_path, "A wait turn needs both 'type: wait' and a 'wait_token'. Add the other."
    elif turn.type == "wait" and not turn.edges:
        yield (
            parent_path,
            "This wait turn has no edges, so the call would end without waiting. Add one.",
        )


def _check_condition_kinds(turn: Turn, parent_path: KeyPath) -> Violations:
    ordinary = [
        ((*parent_path, "edges", edge_index, "conditions", condition_index), condition)
        for edge_index, edge in enumerate(turn.edges)
        if edge.type == "edge"
        for condition_index, condition in enumerate(edge.conditions)
    ]
    if any(condition.source and not condition.nlu for _, condition in ordinary):
        for path, condition in ordinary:
            if condition.nlu:
                yield (
                    path,
                    "Expression conditions and NLU conditions cannot share a turn, except on its "
                    "loop edge. Move this NLU condition to the edge with 'type: loop'.",
                )
