"""Small real runs, one for each feature that the player shows."""

import time
from dataclasses import dataclass, replace

from tutor import (
    END,
    START,
    GraphConfig,
    MemoryCheckpointer,
    Send,
    StateGraph,
    pause,
    record,
    report,
)
lazy from tutor import Chat, ScriptedModel, call, tool_agent  # kept out of the start-up benchmark


@dataclass(frozen=True)
class Ticket:
    customer: str = "Ana"
    reply: str = ""
    attempts: int = 0
    problem: str | None = None
    facts: tuple = ()


@dataclass(frozen=True)
class ValueState:
    value: object = None


REPLIES = ["Your pizza is late.", "Sorry, your pizza is late.", "Sorry Ana, your pizza is late."]


def write(ticket):
    # Each attempt adds one required word.
    return replace(ticket, reply=REPLIES[min(ticket.attempts, 2)], attempts=ticket.attempts + 1)


def check(ticket):
    missing = [word for word in ("Sorry", ticket.customer) if word not in ticket.reply]
    return replace(ticket, problem=f"say {missing[0]}" if missing else None)


def route_after_check(ticket):
    return "write" if ticket.problem else END


def return_state(state):
    return state


def add_fact(ticket, fact):
    return replace(ticket, facts=(*ticket.facts, fact))


def build_reply_graph():
    graph = StateGraph(Ticket)
    START >> graph.node(write) >> graph.node(check)
    graph.conditional_edge("check", route_after_check, targets=["write", END])
    return graph.compile()


def build_chain(state_type, nodes):
    graph, previous = StateGraph(state_type), START
    for name, function in nodes.items():
        previous = previous >> graph.node(name, function)
    previous >> END
    return graph.compile()


def record_loop():
    return record(build_reply_graph(), Ticket())


def record_endless_loop():
    return record(build_reply_graph(), Ticket(customer="Ben"))


def record_labelled_routes():
    graph = StateGraph(Ticket)
    START >> graph.node("read", return_state)
    targets = {graph.node(name, write): f"about {name}" for name in ("delivery", "refund", "menu")}
    graph.conditional_edge("read", lambda _: "refund", targets=targets)
    for target in targets:
        target >> END
    return record(graph.compile(), Ticket())


def record_parallel_step():
    def create_lookup(fact, seconds):
        def look_up(_):
            report("calling")
            time.sleep(seconds)
            return fact

        return look_up

    graph = StateGraph(Ticket)
    kitchen = graph.node("kitchen", create_lookup("baked", 0.05), update=add_fact)
    driver = graph.node("driver", create_lookup("on the way", 0.1), update=add_fact)
    START >> [kitchen, driver] >> graph.node("answer", write, defer=True) >> END
    return record(graph.compile(), Ticket())


def record_deferred_join():
    graph = StateGraph(Ticket)
    quick, slow, later = (graph.node(name, return_state) for name in ("quick", "slow", "later"))
    join = graph.node("join", return_state, defer=True)
    START >> quick >> join >> END
    START >> slow >> later >> join
    return record(graph.compile(), Ticket())


def record_loop_node():
    graph = StateGraph(Ticket)
    attempt, give_up = graph.node("call", write), graph.node("give_up", return_state)
    retry = graph.loop("retry", back_to=attempt, max_count=3, then=give_up)
    START >> attempt
    graph.conditional_edge(attempt, lambda _: retry, targets={retry: "failed", END: "worked"})
    give_up >> END
    return record(graph.compile(), Ticket())


def record_failure():
    def pay(ticket):
        return 1 / 0

    return record(build_chain(Ticket, {"write": write, "pay": pay, "send": return_state}), Ticket())


def record_pause():
    return record(
        build_chain(Ticket, {"write": write, "pay": lambda _: pause("Refund $12?")}),
        Ticket(),
        create_config(),
    )


def create_config(**settings):
    return GraphConfig(thread_id="t", checkpointer=MemoryCheckpointer(), **settings)


def record_subgraph():
    nodes = {
        "greet": return_state,
        "draft": build_reply_graph(),
        "file": lambda ticket: add_fact(ticket, "filed"),
    }
    return record(build_chain(Ticket, nodes), Ticket())


def record_values(*values):
    """Record a run whose steps set one field to each value in turn."""
    nodes = {f"set{n}": lambda _, v=value: ValueState(v) for n, value in enumerate(values[1:], 1)}
    return record(build_chain(ValueState, nodes), ValueState(values[0]))


def record_conversation():
    tool_call = {"id": "1", "name": "find_order", "arguments": {"number": 42}}
    messages = [
        {"role": "user", "content": "Where is order 42?"},
        {"$type": "Message", "role": "assistant", "content": "", "tool_calls": [tool_call]},
        {"$type": "ToolMessage", "content": "In the oven", "tool_call_id": "1"},
        {"$type": "AIMessage", "content": [{"type": "text", "text": "It is in the oven."}]},
    ]
    return record_values(*(messages[:n] for n in range(1, 5)))


def record_cycle(node_count, step_count):
    """Record a long run whose `facts` gain an item at each step."""

    def append_attempt(ticket):
        return replace(add_fact(ticket, ticket.attempts), attempts=ticket.attempts + 1)

    graph, previous = StateGraph(Ticket), START
    for index in range(node_count):
        previous = previous >> graph.node(f"n{index}", append_attempt)
    graph.conditional_edge(
        f"n{node_count - 1}",
        lambda t: "n0" if t.attempts < step_count else END,
        targets=["n0", END],
    )
    return record(graph.compile(), Ticket(reply="x" * 2000), GraphConfig(max_iterations=step_count))


@dataclass(frozen=True)
class Refund:
    amount: int = 0


def record_edit(amount=20):
    """`price` sets 36, and a person changes it at the pause before `pay`."""
    graph = build_chain(Refund, {"price": lambda _: Refund(36), "pay": return_state})
    config = create_config(interrupt_before=["pay"])
    paused = record(graph, Refund(), config)
    return paused.join(record(graph, None, config, update=lambda _: Refund(amount)))


def record_sends(items=("funghi", "diavola", "marinara")):
    graph = StateGraph(Ticket)
    cook = graph.node("cook", str.upper, update=add_fact)
    START >> graph.node("plan", return_state)
    graph.conditional_edge("plan", lambda _: [Send(cook, item) for item in items], targets=[cook])
    cook >> END
    return record(graph.compile(), Ticket())


def find_order(number: int) -> str:
    """Return the status of an order."""
    return "In the oven"


def record_agent(instructions="Be brief."):
    model = ScriptedModel([call("find_order", number=42), "It is in the oven."])
    agent = tool_agent(model, [find_order], instructions=instructions, name="Mia")
    trace = record(agent, Chat().say("Where is order 42?"))
    for step, tokens in zip(trace.data["steps"][::2], (100, 1200), strict=True):
        step["visits"][0]["model_calls"][0].update(
            input_tokens=tokens, output_tokens=10, duration=0.25
        )
    return trace


def record_supervisor():
    model = ScriptedModel([call("find_order", number=42), "It is in the oven."])
    specialist = tool_agent(model, [find_order], instructions="You track orders.")

    def ask_kitchen(question: str) -> str:
        """Ask the kitchen's agent."""
        return specialist.invoke(Chat().say(question)).state.messages[-1].content

    model = ScriptedModel([call("ask_kitchen", question="Order 42?"), "Ten minutes."])
    return record(tool_agent(model, [ask_kitchen]), Chat().say("Where is my pizza?"))


def record_retries_and_store():
    trace = record(build_chain(Ticket, {"remember": write}), Ticket())
    trace.data["steps"][0]["visits"][0].update(
        retries=[{"start": 0, "end": 0, "error": f"TimeoutError: {n}"} for n in (1, 2)],
        store_operations=[
            {"at": 0, "operation": "get", "namespace": ["ana"], "key": "likes", "value": None},
            {"at": 0, "operation": "put", "namespace": ["ana"], "key": "likes", "value": "basil"},
        ],
    )
    return trace


def record_unknown_route():
    """Nothing but the node is known of step 2."""
    trace = record_loop()
    trace.data["steps"][1]["arrows"] = []
    trace.data["steps"][1]["visits"][0]["unknown"] = ["route", "time", "calls"]
    return trace
