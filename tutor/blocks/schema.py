"""The keys of an agent file. Rules that span several keys are in rules.py."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
# One text may stand where a list of them is expected.
Texts = Annotated[list[Text], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class SchemaModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Target(SchemaModel):
    turn_id: Text = ""
    block_id: Text = ""


class KpiValue(SchemaModel):
    default: str
    source: Literal["static"] = "static"


class KpiRule(SchemaModel):
    kpi_name: Text
    kpi_type: Text = "string"
    value: KpiValue


class Looping(SchemaModel):
    threshold: int = Field(ge=1)
    messages: Texts = []
    connect_to: Target
    kpis: list[KpiRule] = []


# A key that may be left out must not be left empty: that is usually an indentation mistake.
def _reject_empty(value: object) -> object:
    if value is None:
        raise ValueError("empty")
    return value


NotEmpty = BeforeValidator(_reject_empty)


class Condition(SchemaModel):
    source: Annotated[Literal["tools", "external"] | None, NotEmpty] = None
    field: Text = ""
    expected_value: Text = ""
    nlu: Text = ""
    examples: Texts = []
    connect_to: Annotated[Target | None, NotEmpty] = None
    looping: Annotated[Looping | None, NotEmpty] = None


class Edge(SchemaModel):
    type: Literal["edge", "loop"] = "edge"
    content: Text = ""
    conditions: list[Condition] = []
    connect_to: Annotated[Target | None, NotEmpty] = None
    kpis: list[KpiRule] = []
    looping: Annotated[Looping | None, NotEmpty] = None


class Turn(SchemaModel):
    turn_id: Text
    name: str = ""
    type: Annotated[Literal["wait"] | None, NotEmpty] = None
    wait_token: Text = ""
    content: Annotated[str, StringConstraints(strip_whitespace=True)] = ""
    edges: list[Edge] = []


class Block(SchemaModel):
    block_id: Text
    name: str = ""
    tools: Annotated[Texts | None, NotEmpty] = None
    looping: Annotated[Looping | None, NotEmpty] = None
    turns: list[Turn] = Field(min_length=1)


class AgentFile(SchemaModel):
    blocks: list[Block] = Field(min_length=1)

    def iterate_turns(self) -> Iterator[tuple[Block, Turn]]:
        return ((block, turn) for block in self.blocks for turn in block.turns)


# The model of the value under each key.
MODELS_BY_KEY: dict[str, type[SchemaModel]] = {
    "blocks": Block,
    "turns": Turn,
    "edges": Edge,
    "conditions": Condition,
    "looping": Looping,
    "connect_to": Target,
    "kpis": KpiRule,
    "value": KpiValue,
}
