"""Agent files that several test modules share."""

import re

TRANSFER_MESSAGE = (
    "It seems like we're having a hard time understanding each other. "
    "Let me transfer you to someone who can assist you further."
)

# The vendor's sample configuration, with its tabs.
TABBED_LOOPING = f"""looping:
\tthreshold: 6
\tmessages:
\t\t- {TRANSFER_MESSAGE}
\tconnect_to:
\t\tturn_id: '800005'
\tkpis:
\t\t- kpi_name: Transfer:Reason
\t\t  value:
\t\t\tdefault: Max Attempts Reached
\t\t\tsource: static
\t\t  kpi_type: string
"""

ORDERS = """\
blocks:
  - block_id: orders
    name: Orders
    looping:
      threshold: 3
      messages: [Let me find a colleague for you.]
      connect_to: {turn_id: '900'}
      kpis:
        - kpi_name: Transfer:Reason
          kpi_type: string
          value: {default: Max Attempts Reached, source: static}
    turns:
      - turn_id: '100'
        name: Ask for the order
        content: What is your order number?
        edges:
          - type: edge
            conditions:
              - {source: tools, field: order_number, expected_value: '*'}
            connect_to: {turn_id: '200'}
          - type: loop
            content: It is the number on your receipt.
            conditions:
              - nlu: The caller asks for a person
                examples: [talk to a human, real person]
                connect_to: {turn_id: '900'}
      - {turn_id: '200', content: Thank you.}
      - {turn_id: '900', content: Transferring you now.}
"""


def order_number(reply):
    found = re.search(r"\d+", reply)
    return {"order_number": found[0]} if found else {}


def replace_once(old, new, text=ORDERS):
    assert text.count(old) == 1, old
    return text.replace(old, new)


def replace_looping(looping):
    """ORDERS with other text in place of its `looping`, and a transfer turn 800005."""
    start, end = ORDERS.index("    looping:"), ORDERS.index("    turns:")
    return (ORDERS[:start] + looping + ORDERS[end:]).replace("'900'", "'800005'")
