from tutor.course import right, wrong

NAME_TEST = 'tool.name != "refund"'
NEW_KEY = "key=str(uuid4())"
SENT_KEY = '"idempotency_key": claim.key'
CATCH_TIMEOUT = "except McpTimeoutError:"

ANSWERS = {
    "discover-tools": [
        right({"tools.append(tool)": "tools = [tool] + tools"}),
        right("""
            def branch_agent(model, server):
                by_name = {tool.name: tool for tool in server.tools}
                by_name.pop("refund", None)
                tools = [*by_name.values(), opening_hours]
                return tutor.tool_agent(model, tools, instructions="Be brief.", tool_timeout=30)
        """),
        wrong("Leave out the tool", {NAME_TEST: 'tool != "refund"'}),
        wrong("also lists `refund_status`", {NAME_TEST: '"refund" not in tool.name'}),
        wrong("also lists `refund_status`", {"server.tools": "server.tools[:2]"}),
        wrong("your own tool", {"[opening_hours]": "[]"}),
        wrong("not from `shop`", {"server.tools": "shop.tools"}),
    ],
    "survive-hang": [
        right({"timeout=3": "timeout=2 + 3 * inquiry.timeouts"}),
        right("""
            def tracking_desk(server):
                def locate(inquiry):
                    arguments = {"number": inquiry.number}
                    for attempt in range(2):
                        try:
                            reply = server.call_tool("locate_driver", arguments, timeout=5)
                            return replace(inquiry, reply=f"Good news! {reply}")
                        except McpTimeoutError:
                            pass
                        except ToolError as error:
                            return replace(inquiry, reply=f"Sorry. {error}")
                    return replace(inquiry, reply=server.call_tool("order_status", arguments))

                graph = StateGraph(Inquiry)
                START >> graph.node("ask", locate) >> END
                return graph.compile()
        """),
        right(
            {
                "    def after_locate": '    retry = graph.loop("retry", back_to=locate, '
                "max_count=2, then=fall_back)\n\n    def after_locate",
                "locate if inquiry.timeouts < 2 else fall_back": "retry",
                "[locate, fall_back, END]": "[retry, END]",
            }
        ),
        wrong("which is the default", {", timeout=3": ""}),
        wrong("too short", {"timeout=3": "timeout=1"}),
        wrong("too long", {"timeout=3": "timeout=10"}),
        wrong("called 3 times", {"timeouts < 2": "timeouts <= 2"}),
        wrong("should be called twice", {"inquiry.timeouts + 1": "1"}),
        wrong("answered with an error", {CATCH_TIMEOUT: "except ToolError:"}),
        wrong(
            "must come above",
            {
                CATCH_TIMEOUT: "except ToolError as error:\n            return replace(inquiry, "
                f"reply=str(error))\n        {CATCH_TIMEOUT}"
            },
        ),
    ],
    "refund-once": [
        right({NEW_KEY: 'key=f"{claim.number}-{uuid4().hex}"'}),
        right({SENT_KEY: '"idempotency_key": tutor.run_once("key", lambda: str(uuid4()))'}),
        wrong("a different idempotency key", {SENT_KEY: '"idempotency_key": str(uuid4())'}),
        wrong("missing or empty", {f", {SENT_KEY}": ""}),
        wrong("also sent for another claim", {NEW_KEY: 'key=f"{claim.number}-{claim.euros}"'}),
        wrong(
            "also sent for another claim",
            {NEW_KEY: "key=key", "    def add_key": "    key = str(uuid4())\n\n    def add_key"},
        ),
        wrong(
            "send the one that is in the state",
            {
                "def refund_desk": "keys = []\n\n\ndef refund_desk",
                f"return replace(claim, {NEW_KEY})": "return keys.append(str(uuid4())) or claim",
                "claim.key": "keys[-1]",
            },
        ),
        wrong(
            "reset your variables",
            {
                "def refund_desk": "keys = []\n\n\ndef refund_desk",
                NEW_KEY: "key=keys.append(1) or str(len(keys))",
            },
        ),
        wrong("should have the receipt", {"reply=receipt": 'reply="Paid."'}),
    ],
}
