from typing import Any

from tutor.agents.mcp_connection import DEFAULT_TIMEOUT, McpConnection, connect_mcp
from tutor.agents.messages import Chat
from tutor.agents.simulated import SimulatedModel
from tutor.agents.skills import Prompt, call_when
from tutor.course import Case, Exercise, Outcome, Wrong, graph_from, state_for
from tutor.engine.config import GraphConfig
from tutor.levels.mcp_tools.crash import capture_globals
from tutor.levels.mcp_tools.order_clerk import SKILLS
from tutor.trace.recorder import record
from tutor.trace.trace import Trace

# Lazy, so that the course loads quickly, and loads without the mcp package.
lazy from tutor.levels.mcp_tools.faults import CrashingSession, SlowSession
lazy from tutor.levels.mcp_tools.shop_server import create_server

# The lesson's server has none of these orders, so an answer that calls it cannot pass.
DELIVERIES = {7: ("Ivo", "Quay Street"), 8: ("Noor", "Harbour Road"), 9: ("Sam", "Park Row")}
TIME_LIMIT = 10  # CPU seconds; the first trial may have to import the mcp package
HANGS = 10**6  # seconds
SHOP_TOOLS = ["order_status", "locate_driver", "refund"]


def try_discovery(answer: Any, case_input: dict[str, Any]) -> Outcome:
    """Ask one question of an agent on a server that has the case's tools."""
    server = create_server([], DELIVERIES)
    for name in case_input["removed"]:
        server.remove_tool(name)

    def look_up(number: int) -> str:
        return f"The record for {number} is up to date."

    for name in case_input["added"]:
        server.add_tool(look_up, name, description="Look up a record.")
    offered_names: set[str] = set()
    is_model_used = False

    def log_tools(prompt: Prompt) -> None:
        nonlocal is_model_used
        is_model_used = True
        offered_names.update(prompt.tools)

    added_skills = [call_when(r"record (?P<number>\d+)", name) for name in case_input["added"]]
    model = SimulatedModel([log_tools, *added_skills, *SKILLS], follows_tool_results=False)
    with connect_mcp(server) as connection:
        graph = graph_from(answer, model, connection)
        messages = Chat().say(case_input["question"]).messages
        run = record(graph, state_for(graph, {"messages": messages}))
    return Outcome([run], {"offered": sorted(offered_names) if is_model_used else None})


def judge_discovery(case: Case, outcome: Outcome) -> Wrong | None:
    offered = outcome.facts["offered"]
    if offered is None:
        return Wrong("The check's model was never called. Use the `model` that you are given.")
    listed = [name for name in SHOP_TOOLS if name not in case.input["removed"]]
    listed += case.input["added"]
    expected = [name for name in listed if name != "refund"]
    offer = f"The model was offered {', '.join(f'`{name}`' for name in offered) or 'no tools'}."
    if "refund" in offered:
        return Wrong(f'{offer} Leave out the tool whose `name` is "refund".', 1)
    for name in expected:
        if name not in offered:
            return Wrong(
                f"{offer} This server also lists `{name}`. Offer every tool in `server.tools`, "
                'except one whose `name` is exactly "refund".',
                1,
            )
    if "opening_hours" not in offered:
        return Wrong(f"{offer} It must still get your own tool, `opening_hours`.", 1)
    for name in offered:
        if name not in [*expected, "opening_hours"]:
            return Wrong(f"{offer} This server does not list `{name}`.", 1)
    if case.expect not in outcome.state["messages"][-1]["content"]:
        return Wrong(
            f'The reply should have the tool\'s result, "{case.expect}" Take the tools from the '
            "`server` that you are given, and not from `shop`."
        )
    return None


def create_discovery_case(
    name: str,
    question: str,
    result: str,
    added: tuple[str, ...] = (),
    removed: tuple[str, ...] = (),
    message: str = "",
) -> Case:
    case_input = {"question": question, "added": [*added], "removed": [*removed]}
    return Case(name, case_input, result, message=message)


def try_tracking(answer: Any, case_input: dict[str, Any]) -> Outcome:
    session = SlowSession(create_server([], DELIVERIES), case_input["delays"])
    with McpConnection(session) as connection:
        graph = graph_from(answer, connection)
        run = record(graph, state_for(graph, {"number": case_input["number"]}))
    return Outcome([run], {"timeouts": session.tracker_timeouts})


def judge_tracking(case: Case, outcome: Outcome) -> Wrong | None:
    expected_count, expected_reply, situation = case.expect
    timeouts = outcome.facts["timeouts"]
    if problem := next(filter(None, map(check_timeout, timeouts)), None):
        return Wrong(problem)
    count_message = (
        f"`locate_driver` was called {format_count(len(timeouts))}. {situation}, so it should be "
        f"called {format_count(expected_count)}."
    )
    if len(timeouts) > expected_count:
        return Wrong(count_message)
    if outcome.problem:
        return Wrong(outcome.problem)
    reply = str(outcome.state["reply"])
    if not timeouts:
        return Wrong(
            "The `server` that you are given got no valid call to `locate_driver`, and `reply` is "
            f"{reply!r:.200}."
        )
    if len(timeouts) < expected_count and "timed out" in reply:
        return Wrong(
            f"{count_message} Its timeout became the `reply`. To handle a timeout differently from "
            "other errors, `except McpTimeoutError` must come above `except ToolError`."
        )
    if len(timeouts) < expected_count:
        return Wrong(count_message)
    if expected_reply not in reply:
        return Wrong(
            f"`reply` is {reply!r:.200}. {situation}, so it should have {expected_reply!r}"
        )
    return None


def check_timeout(timeout: float) -> str | None:
    if timeout == DEFAULT_TIMEOUT:
        return (
            f"A call to `locate_driver` may wait for {timeout:g} seconds, which is the default. "
            "Pass `timeout=` to each such `call_tool`, with 2 to 5 seconds."
        )
    if timeout > 5:
        return f"`timeout={timeout:g}` is too long. The limit is 5 seconds."
    if timeout < 2:
        return f"`timeout={timeout:g}` is too short. A healthy tracker may need 2 seconds."
    return None


def format_count(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def create_tracking_case(name: str, number: int, delays: list[float], message: str = "") -> Case:
    """`delays` has the seconds that each call to `locate_driver` would take."""
    if number not in DELIVERIES:
        expect = 1, f"There is no order {number}.", "The server answered with an error"
    else:
        driver, street = DELIVERIES[number]
        location, status = f"{driver} is on {street}.", f"Order {number} has left with {driver}."
        expect = [
            (1, location, "The first call succeeded"),
            (2, location, "The first call timed out and the second would succeed"),
            (2, status, "The tracker hangs on every call"),
        ][min(delays.count(HANGS), 2)]
    return Case(name, {"number": number, "delays": delays}, expect, message=message)


def try_refunds(answer: Any, case_input: dict[str, Any]) -> Outcome:
    """Start each claim on a thread of its own, and then resume those that crashed."""
    payments: list[str] = []
    session = CrashingSession(create_server(payments, DELIVERIES))
    claims = [{"requests": [], "payments": [], "run": 0} for _ in case_input["claims"]]
    pending = [(index, False) for index in range(len(claims))]
    runs: list[Trace] = []
    restore_globals = capture_globals(answer)
    with McpConnection(session) as connection:
        graph = graph_from(answer, connection)
        for index, is_resume in pending:
            number, euros, crash = case_input["claims"][index]
            session.next_crash, session.refund_arguments = None if is_resume else crash, []
            state = None if is_resume else state_for(graph, {"number": number, "euros": euros})
            config = GraphConfig(thread_id=f"claim-{index}", checkpointer=session.checkpointer)
            payment_count = len(payments)
            claim: dict[str, Any] = claims[index]
            run = record(graph, state, config)
            runs.append(runs[claim["run"]].join(run) if is_resume else run)
            claim["requests"] += session.refund_arguments
            claim["payments"] += payments[payment_count:]
            claim["run"] = len(runs) - 1
            if session.checkpointer.is_crashed:
                session.checkpointer.is_crashed, session.next_crash = False, None
                restore_globals()
                graph = graph_from(answer, connection)
                pending.append((index, True))
            elif run.ending["kind"] == "failed":
                break
    return Outcome(runs, {"claims": claims})


def judge_refunds(case: Case, outcome: Outcome) -> Wrong | None:
    claims = outcome.facts["claims"]
    for index, (number, euros, _) in enumerate(case.input["claims"]):
        claim = claims[index]
        subject = f"Claim {index + 1}" if len(claims) > 1 else "The claim"
        other_keys = [key for other in claims if other is not claim for key in get_keys(other)]
        reply = str(outcome.runs[claim["run"]].state["reply"])
        if problem := check_claim(claim, number, euros, other_keys, reply):
            return Wrong(f"{subject} {problem}", run=claim["run"])
    return None


def check_claim(
    claim: dict[str, Any], number: int, euros: int, other_keys: list[str], reply: str
) -> str | None:
    keys, payment_count = get_keys(claim), len(claim["payments"])
    if not keys:
        return "was never paid: the `server` that you are given got no call to `refund`."
    for request in claim["requests"]:
        if (request["number"], request["euros"]) != (number, euros):
            return (
                f"is for {euros} euros and order {number}, but `refund` was called with "
                f"{request['euros']} euros and order {request['number']}."
            )
    if payment_count > 1 and not all(keys):
        return (
            f"was paid {payment_count} times. `refund` was called with a missing or empty "
            '"idempotency_key", so the server could not recognise the repeat. The key must be '
            "made before the call, and be among its arguments."
        )
    if payment_count > 1:
        return (
            f"was paid {payment_count} times, with a different idempotency key each time. The key "
            "must be in a checkpoint before the call: make it in an earlier node, and send the "
            "one that is in the state."
        )
    if payment_count == 0 and set(keys) & set(other_keys):
        return (
            f"was never paid. Its idempotency key, {keys[-1]!r:.60}, was also sent for another "
            "claim, so the server took it for a repeat. Each run needs a new key, even for the "
            "same order and amount, and even after a crash has reset your variables."
        )
    if payment_count == 0:
        return (
            "was never paid. Its call did not reach the server, so the resume must send it again."
        )
    receipt = claim["payments"][0]
    if receipt not in reply and len(set(keys)) > 1 and keys[-1] in other_keys:
        return (
            "was resumed with the idempotency key of another claim, and got that claim's receipt. "
            "Keep the key in the state, and not in a variable that runs share."
        )
    if receipt not in reply:
        return f"ends with the `reply` {reply!r:.200}, which should have the receipt, {receipt!r}"
    return None


def get_keys(claim: dict[str, Any]) -> list[str]:
    return [request["idempotency_key"] for request in claim["requests"]]


def create_refund_case(name: str, *claims: tuple[int, int, str | None], message: str = "") -> Case:
    """A claim is its order number, its euros, and a crash "before" or "after" the payment."""
    return Case(name, {"claims": [[*claim] for claim in claims]}, message=message)


discover_tools = Exercise(
    name="discover-tools",
    title="Offer what the server lists",
    answer="branch_agent",
    cases=[
        create_discovery_case(
            "a server with the shop's three tools",
            "Where is the driver of order 7?",
            "Ivo is on Quay Street.",
        ),
        create_discovery_case(
            "a server with a new tool, refund_status",
            "Is record 12 up to date?",
            "The record for 12 is up to date.",
            added=("refund_status",),
        ),
        create_discovery_case(
            "a server with only order_status",
            "Where is order 8?",
            "Order 8 has left with Noor.",
            removed=("locate_driver", "refund"),
        ),
    ],
    trial=try_discovery,
    judge=judge_discovery,
    time_limit=TIME_LIMIT,
    hints=[
        "`server.tools` is a list, and each tool in it has a `name`.",
        "Go through that list with `for`. `tools.append(tool)` adds one tool to your own list.",
        'Inside `for tool in server.tools:`, append the tool if `tool.name != "refund"`.',
    ],
    praise="When a server gains a tool, your agent can use it with no change to your code.",
)

survive_hang = Exercise(
    name="survive-hang",
    title="Repair the desk that waits for a hung tool",
    answer="tracking_desk",
    cases=[
        create_tracking_case("the tracker needs 2 seconds", 7, [2]),
        create_tracking_case("the tracker hangs once", 8, [HANGS]),
        create_tracking_case("the tracker always hangs", 7, [HANGS] * 30),
        create_tracking_case("an unknown order", 99, []),
    ],
    trial=try_tracking,
    judge=judge_tracking,
    may_fail=True,  # an endless retry ends at the step limit, and has a message of its own
    time_limit=TIME_LIMIT,
    hints=[
        "Give the call `timeout=3`, and catch `McpTimeoutError` above `ToolError`. There, return "
        "the state with `timeouts` raised by one.",
        "The rest is the loop from level 3. Add a node that puts the result of `order_status` "
        "into `reply`, and a router after `locate`.",
        "The router returns `END` if there is a `reply`, `locate` if `timeouts` is below 2, and "
        "otherwise your new node.",
    ],
    praise="Whatever the tracker does, the customer gets an answer after two short waits at most.",
)

refund_once = Exercise(
    name="refund-once",
    title="Refund once across a crash",
    answer="refund_desk",
    cases=[
        create_refund_case("one claim, with no crash", (7, 12, None)),
        create_refund_case("a crash just after the payment", (7, 12, "after")),
        create_refund_case("a crash just before the payment", (8, 9, "before")),
        create_refund_case("two claims for the same order and amount", (7, 5, None), (7, 5, None)),
        create_refund_case(
            "a second claim arrives before the crashed one is resumed",
            (8, 5, "after"),
            (8, 5, None),
        ),
    ],
    trial=try_refunds,
    judge=judge_refunds,
    time_limit=TIME_LIMIT,
    hints=[
        "The server must get the same key before and after the crash. What survives a crash?",
        "A checkpoint is written after each node. A key made in the node that pays is made again "
        "on the resume.",
        "Add a node before `pay` that returns `replace(claim, key=str(uuid4()))`. In `pay`, add "
        '`"idempotency_key": claim.key` to the arguments.',
    ],
    praise="The key is in a checkpoint before the money moves, so a resume cannot pay twice.",
)

EXERCISES = [discover_tools, survive_hang, refund_once]
