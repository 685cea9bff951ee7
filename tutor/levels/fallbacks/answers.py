from textwrap import indent

from tutor.course import right, wrong

MESSAGES = """\
      messages:
        - This is harder than it should be. Let me get you a person.
"""
KPIS = """\
      kpis:
        - kpi_name: Transfer:Reason
          kpi_type: string
          value: {default: Max Attempts Reached, source: static}
"""
LOOPING = (
    f"    looping:\n      threshold: 6\n{MESSAGES}      connect_to: {{turn_id: '800005'}}\n{KPIS}"
)
WITH_TABS = """looping:
\tthreshold: 6
\tmessages:
\t\t- One moment, please.
\tconnect_to:
\t\tturn_id: '800005'
\tkpis:
\t\t- kpi_name: Transfer:Reason
\t\t  value:
\t\t\tdefault: Max Attempts Reached
\t\t\tsource: static
\t\t  kpi_type: string
"""
LOOP_EDGE = "          - type: loop\n"
REPROMPT = "            content: It is the number on your receipt.\n"
PERSON = """\
            conditions:
              - nlu: The caller asks for a person
                examples: [a human, real person]
                connect_to: {turn_id: '900'}
"""
EDGES = "        edges:\n"
EXAMPLES = "[lost receipt, no receipt]"
EDGE_TO_200 = f"{EDGES}          - type: edge\n            connect_to: {{turn_id: '200'}}\n"

ANSWERS = {
    "transfer": [
        right({LOOPING: indent(WITH_TABS, "    ")}),
        right({LOOPING: "", REPROMPT: REPROMPT + indent(LOOPING, " " * 8)}),
        right(
            {"try_out(patient_line)": "patient_line = parse_agent(patient_line, [order_number])"}
        ),
        wrong("before the sixth miss", {"threshold: 6": "threshold: 5"}),
        wrong("exactly 6", {"threshold: 6": "threshold: 7"}),
        wrong("wrong turn", {"{turn_id: '800005'}": "{turn_id: '200'}"}),
        wrong("does not exist", {"{turn_id: '800005'}": "{turn_id: '900'}"}),
        wrong("no warning", {MESSAGES: ""}),
        wrong("no KPI says why", {KPIS: ""}),
        wrong("published Transfer:Reason = No Order", {"Max Attempts Reached": "No Order Number"}),
        wrong("from 'threshold: 6' to 'kpi_type: string'", {LOOPING: "    " + WITH_TABS}),
    ],
    "one-loop-edge": [
        right({LOOP_EDGE + REPROMPT + PERSON: "", EDGES: EDGES + LOOP_EDGE + REPROMPT + PERSON}),
        right({REPROMPT + PERSON: PERSON + REPROMPT}),
        wrong("now counts as a miss", {PERSON: ""}),
        wrong('It should say "It is', {REPROMPT: "            content: Sorry, what was that?\n"}),
        wrong("did not ask for a person", {"[a human, real person]": "[a, real person]"}),
        wrong("only one loop edge", {REPROMPT: REPROMPT + LOOP_EDGE}),
        wrong("cannot share a turn", {REPROMPT: REPROMPT + "          - type: edge\n"}),
        wrong("'content' is already given", {REPROMPT: REPROMPT * 2}),
        wrong("third miss", {"threshold: 3": "threshold: 4"}),
    ],
    "no-receipt": [
        right({EXAMPLES: "[I lost my receipt, I have no receipt]"}),
        right(
            {
                EXAMPLES: "receipt lost\n                connect_to: {turn_id: 150}\n"
                "              - nlu: The caller never got one\n"
                "                examples: [have no receipt]"
            }
        ),
        wrong("still counts as a miss", {EXAMPLES: "[lost receipt]"}),
        wrong("matches too much", {EXAMPLES: "[receipt]"}),
        wrong("matches too much", {EXAMPLES: "[lost, no]"}),
        wrong("matches too much", {EXAMPLES: "[lost, no receipt]"}),
        wrong("matches too much", {EXAMPLES: "[lost receipt, have no]"}),
        wrong("third miss", {"threshold: 3": "threshold: 30"}),
        wrong("no further than turn 150", {EDGE_TO_200: ""}),
        wrong("judged by its 'examples'", {f"                examples: {EXAMPLES}\n": ""}),
        wrong("says nothing", {"content: No problem.": "name: No problem."}),
    ],
}
