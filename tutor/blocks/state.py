"""The state of a call. Checkpoints store this module path and these field names."""

from dataclasses import dataclass, field, replace

MAX_STATE_KPIS = 20


@dataclass(frozen=True)
class Kpi:
    name: str
    value: str
    type: str = "string"


@dataclass(frozen=True)
class CallState:
    """It holds only the latest exchange, so a checkpoint stays small however long the call is."""

    turn_id: str = ""
    said: tuple[str, ...] = ()  # by the agent, in this step
    heard: str = ""  # the caller's latest reply
    misses: int = 0  # in a row, in this turn
    kpis: tuple[Kpi, ...] = ()
    fields: dict[str, str] = field(default_factory=dict)  # what the tools found in that reply
    external: dict[str, str] = field(default_factory=dict)  # the latest delivery
    way: int = 0  # the chosen transition, counted from 1; 0 until the reply arrives
    uses: dict[str, int] = field(default_factory=dict)  # of edges with a `looping` of their own
    kpi_offset: int = field(default=0, repr=False)  # how many KPIs are in earlier checkpoints only

    def add_kpis(self, kpis: tuple[Kpi, ...]) -> CallState:
        """Append `kpis`, and drop the older ones once there are more than MAX_STATE_KPIS."""
        if not kpis or len(self.kpis) < MAX_STATE_KPIS:
            return replace(self, kpis=self.kpis + kpis)
        return replace(self, kpis=kpis, kpi_offset=self.kpi_offset + len(self.kpis))
