"""The graphs behind the stored fixtures. Both the released version and this one import them."""

from dataclasses import dataclass, replace

import tutor
from tutor import END, START, ScriptedModel, StateGraph, call
from tutor.blocks import parse_agent

AGENT_YAML = """
blocks:
  - block_id: orders
    looping:
      threshold: 3
      messages: [Let me find a colleague.]
      connect_to: {turn_id: '900'}
    turns:
      - turn_id: '100'
        content: What is your order number?
        edges:
          - type: loop
            content: It is on your receipt.
            kpis: [{kpi_name: Miss, value: {default: order number}}]
      - {turn_id: '900', content: Transferring you now.}
"""


@dataclass(frozen=True)
class Ticket:
    attempts: int = 0
    notes: tuple[str, ...] = ()


def build_refund_agent(refunded_orders):
    def refund(order: int) -> str:
        """Refund an order."""
        refunded_orders.append(order)
        return f"Order {order} is refunded."

    model = ScriptedModel([call("refund", order=7), "Your money is on its way."])
    return tutor.tool_agent(model, [refund], ask_first=[refund])


def build_block_agent():
    return parse_agent(AGENT_YAML)


def build_retry_graph():
    def write(ticket):
        return replace(ticket, attempts=ticket.attempts + 1, notes=(*ticket.notes, "draft"))

    graph = StateGraph(Ticket)
    node = graph.node("write", write)
    START >> node
    graph.conditional_edge(node, lambda t: END if t.attempts == 3 else node, targets=[node, END])
    return graph.compile()


def get_config(database, thread_id):
    return tutor.GraphConfig(thread_id=thread_id, checkpointer=tutor.SqliteCheckpointer(database))
