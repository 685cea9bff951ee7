"""Block agents: YAML in, a graph on the engine out."""

from tutor.blocks.agent import Agent, load_agent, parse_agent
from tutor.blocks.call import Call
from tutor.blocks.errors import AgentFileError, CallError
from tutor.blocks.state import Kpi

__all__ = ["Agent", "AgentFileError", "Call", "CallError", "Kpi", "load_agent", "parse_agent"]
