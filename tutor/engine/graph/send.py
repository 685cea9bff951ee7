"""Send: a router's request to run a node on one item."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Send:
    """Run `node` in the next step with `payload`, not the state, as its argument."""

    node: str
    payload: Any
