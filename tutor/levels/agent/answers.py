from tutor.course import right, wrong

DOCSTRING = '    """Give the total price in euros for some small, medium or large pizzas."""\n'
TOTAL = "return PRICES[size] * count"
ERROR = 'answer = Message("tool", f"Error: {error}", tool_call_id=request.id)'
RETRY = f"""try:
                    answer = run_call(request, tools)
                except Exception:
                    {ERROR}"""
ANSWER = "answer = run_call(request, tools)"
ALL_EXPECTED_TEXTS = '"no order 24, the line is busy, bake, oven"'
RUN = "            chat = add_messages(chat, run_call(request, tools))\n"
EVERY_CALL = "for request in waiting_calls(chat.messages):\n            large"
NO_MANAGER = {'pause(f"Allow {request}?")': "pass"}
HAS_EUROS = '"euros" in request.arguments'
ALL_EUROS = 'sum(c.arguments.get("euros", 0) for c in waiting_calls(chat.messages)) > 20'
PAUSE_MIDWAY = """\
            if request.arguments.get("euros", 0) > 20 and not request.approved:
                pause()
"""

ANSWERS = {
    "write-a-tool": [
        right({TOTAL: 'return f"{count} {size} pizzas cost {PRICES[size] * count:.2f} euros."'}),
        right("""
            from typing import Literal

            def pizza_price(count: int, size: Literal["small", "medium", "large"]) -> dict:
                "Price some pizzas."
                return {"euros": count * {"small": 7, "medium": 9, "large": 13}[size]}
        """),
        wrong("no docstring", {DOCSTRING: ""}),
        wrong("no type hint", {"count: int": "count"}),
        wrong("type hints `str` and `int`", {"count: int": "count: str"}),
        wrong("use `return`", {TOTAL: "print(PRICES[size] * count)"}),
        wrong("the price is 26", {TOTAL: "return PRICES[size]"}),
        wrong("the price is 65", {TOTAL: 'return {"large": 26, "small": 7, "medium": 27}[size]'}),
        wrong("many numbers", {TOTAL: "return [PRICES[size] * n for n in range(10)]"}),
    ],
    "survive-errors": [
        right({'f"Error: {error}"': "repr(error)"}),
        right("def sturdy_agent(model, tools):\n    return tutor.tool_agent(model, tools)"),
        wrong("catch every kind", {"except Exception": "except ValueError"}),
        wrong("tool_call_id=request.id", {", tool_call_id=request.id": ""}),
        wrong("answering is `request`", {"request.id": "call.id"}),
        wrong("answering is `request`", {"tool_call_id=": "id="}),
        wrong("by keyword", {"tool_call_id=": ""}),
        wrong("got 0 answers", {ERROR: "continue"}),
        wrong(
            "got 0 answers", {ERROR: f"{ERROR}\n                return add_messages(chat, answer)"}
        ),
        wrong("learns what happened", {'f"Error: {error}"': '"It failed."'}),
        wrong("holds text", {'f"Error: {error}"': "error"}),
        wrong("takes messages", {ERROR: "answer = str(error)"}),
        wrong('role "tool"', {'Message("tool"': 'Message("user"'}),
        wrong("ran 2 times", {"try:\n": "try:\n                run_call(request, tools)\n"}),
        wrong("ran 0 times", {ANSWER: ERROR.replace('f"Error: {error}"', ALL_EXPECTED_TEXTS)}),
        wrong("fails ran 2 times", {ERROR: RETRY}),
        wrong("ask it again", {"use >> ask": "use >> END"}),
        wrong("cannot see `print`", {ERROR: "print(error)"}),
    ],
    "ask-first": [
        right({'request.arguments["euros"] > 20': 'request.arguments.get("euros", 0) >= 21'}),
        right(
            {
                "def run_tools(chat):\n": "def run_tools(chat):\n        ask_manager(chat)\n",
                'graph.node("manager", ask_manager)': "use",
                "manager >> use >> ask": "use >> ask",
            }
        ),
        wrong("again and again", {" and not request.approved": ""}),
        wrong("with square brackets", {'arguments["euros"]': "arguments.euros"}),
        wrong("Exactly 20", {"> 20": ">= 20"}),
        wrong("has no `euros`", {'request.name == "refund" and ': ""}),
        wrong("before the manager was asked", {EVERY_CALL: EVERY_CALL.replace("):", ")[:1]:")}),
        wrong("before the manager was asked", {EVERY_CALL: EVERY_CALL.replace("):", ")[-1:]:")}),
        wrong("paused when it should not", {'request.name == "refund"': HAS_EUROS}),
        wrong("paused when it should not", {'request.arguments["euros"] > 20': ALL_EUROS}),
        wrong("ran twice", NO_MANAGER | {RUN: PAUSE_MIDWAY + RUN}),
        wrong(
            "paused when it should not",
            """
            def careful_agent(model, tools):
                return tutor.tool_agent(model, tools, ask_first=tools)
            """,
        ),
        wrong("needs quotes", {'== "refund"': "== refund"}),
        right({'== "refund"': "== refund.__name__"}),
        wrong("a call was waiting", {"return manager if": "return END if"}),
        wrong("followed by `chat`", {'?")\n        return chat': '?")'}),
    ],
}
