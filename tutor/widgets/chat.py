"""A chat with a Block agent: type as the caller, and watch the call move over the diagram."""

from tutor._core.environment import is_headless
from tutor.blocks.agent import Agent
from tutor.engine.errors import ConfigError
lazy from tutor.widgets.chat_widget import ChatWidget  # ipywidgets is slow to import


def chat(agent: Agent) -> None:
    """Call a Block agent from a notebook."""
    if not isinstance(agent, Agent):
        raise ConfigError(
            f"chat() takes a Block agent, not {agent!r:.60}. Make one with parse_agent(text)."
        )
    if not is_headless():
        ChatWidget(agent).show()
