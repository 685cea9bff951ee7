from tutor.course import right, wrong

STARTS = "for start in find_turn_starts(messages):"
KEPT = "[messages[0]] + messages[start:]"
OLD_TURNS = "format_messages(conversation.messages[:start])"
OLD_SUMMARY = 'conversation.summary + "\\n" + '
COST = "count_tokens(state.messages, tools) + REPLY_TOKENS"
FIRST_ROUTER = "graph.conditional_edge(START, check_budget, targets=[ask, stop])"
SECOND_ROUTER = "graph.conditional_edge(use, check_budget, targets=[ask, stop])"

ANSWERS = {
    "trim-turns": [
        right({STARTS: 'for start in [i for i, m in enumerate(messages) if m.role == "user"]:'}),
        right({KEPT: "(messages[0], *messages[start:])"}),
        right("""
            def trim(messages, limit):
                kept = list(messages)
                while count_tokens(kept) > limit and len(find_turn_starts(kept)) > 1:
                    del kept[1 : find_turn_starts(kept)[1]]
                return kept
        """),
        wrong("orphaned tool result", {STARTS: "for start in range(2, len(messages), 2):"}),
        wrong(
            "middle of a turn",
            {STARTS: 'for start in [i for i, m in enumerate(messages) if i and m.role != "tool"]:'},
        ),
        wrong("system message is gone", {KEPT: "messages[start:]"}),
        wrong("given system message", {"[messages[0]]": '[Message("system", INSTRUCTIONS)]'}),
        wrong("system message counts too", {"count_tokens(kept)": "count_tokens(kept[1:])"}),
        wrong("still fits", {"<= max_tokens": "< max_tokens"}),
        wrong("would fit", {STARTS: "for start in reversed(find_turn_starts(messages)):"}),
        wrong("not even the newest turn", {"kept\n    return kept": "kept"}),
        wrong(
            "Always keep the newest turn", {"kept\n    return kept": "kept\n    return kept[:1]"}
        ),
        wrong("end of the conversation", {KEPT: "messages[: start + 1]"}),
        wrong(
            "changed the list",
            """
            def trim(messages, max_tokens):
                while count_tokens(messages) > max_tokens and len(find_turn_starts(messages)) > 1:
                    del messages[1 : find_turn_starts(messages)[1]]
                return messages
            """,
        ),
    ],
    "keep-allergy": [
        right({OLD_SUMMARY + OLD_TURNS: f'f"{{{OLD_TURNS}}} Earlier: {{conversation.summary}}"'}),
        right({OLD_TURNS: "format_messages(conversation.messages)"}),
        right("""
            def compact(conversation, model):
                *older, start = find_turn_starts(conversation.messages)
                if not older:
                    return conversation
                notes = Message("system", "Notes so far: " + conversation.summary)
                prompt = [notes, *conversation.messages[:start], Message("user", "Shorter!")]
                return Conversation(conversation.messages[start:], model.reply(prompt).content)
        """),
        wrong(
            "grows with every turn",
            {OLD_SUMMARY: "", "=summary": "=conversation.summary + summary"},
        ),
        wrong("not shown the old turns", {f" + {OLD_TURNS}": ""}),
        wrong("not shown the old turns", {"messages[:start]": "messages[:1]"}),
        wrong("not shown the old summary", {OLD_SUMMARY: '"I am allergic to nuts. " + '}),
        wrong("newest turn, whole", {"messages=conversation.messages[start:], ": ""}),
        wrong("newest turn, whole", {"messages[start:]": "messages[-1:]"}),
        wrong("called 0 times", {"summarize(summarizer, text)": "text"}),
        wrong("only one turn", {"start == 0": "start < 0"}),
    ],
    "token-budget": [
        right(
            {
                "reply.usage.total_tokens": "reply.usage.input_tokens + reply.usage.output_tokens",
                "ask if state.tokens_used + cost <= budget else stop": (
                    "stop if budget - state.tokens_used < cost else ask"
                ),
            }
        ),
        right(
            {
                FIRST_ROUTER: 'gate = graph.node("gate", lambda state: state)\n    START >> gate',
                SECOND_ROUTER: "use >> gate\n    " + SECOND_ROUTER.replace("(use", "(gate"),
            }
        ),
        right("""
            @dataclass(frozen=True)
            class MeteredChat:
                messages: tuple = ()
                stopped: bool = False
                tokens_used: int = 0

            def budget_agent(model, tools, budget):
                def ask_model(state):
                    if state.tokens_used + count_tokens(state.messages, tools) + 50 > budget:
                        apology = Message("assistant", "A colleague will take over.")
                        return replace(add_messages(state, apology), stopped=True)
                    reply = model.reply(list(state.messages), tools=tools)
                    results = [try_call(request, tools) for request in reply.tool_calls]
                    used = state.tokens_used + reply.usage.total_tokens
                    return replace(add_messages(state, reply, *results), tokens_used=used)

                def route(state):
                    return "round" if state.messages[-1].role == "tool" else END

                graph = StateGraph(MeteredChat)
                START >> graph.node("round", ask_model)
                graph.conditional_edge("round", route, targets=["round", END])
                return graph.compile()
        """),
        wrong("Add each reply's", {"state.tokens_used + reply": "reply"}),
        wrong("Add each reply's", {"usage.total_tokens": "usage.output_tokens"}),
        wrong(
            "Add each reply's",
            {"reply.usage.total_tokens": "count_tokens([*state.messages, reply], tools)"},
        ),
        wrong("does not fit the budget", {COST: "0"}),
        wrong("does not fit the budget", {COST: "count_tokens(state.messages) + REPLY_TOKENS"}),
        wrong("does not fit the budget", {COST: COST.replace("tools", "TOOLS")}),
        wrong("Call 1 was made", {FIRST_ROUTER: "START >> ask"}),
        wrong("stopped too early", {"<= budget": "< budget"}),
        wrong("must set `stopped`", {"replace(state, stopped=True)": "state"}),
        wrong(
            "has no result",
            {
                "        return use if": "        if check_budget(state) == stop and "
                "waiting_calls(state.messages):\n            return 'stop'\n        return use if",
                "[use, END]": "[use, 'stop', END]",
            },
        ),
        wrong("must stay `False`", {"else END": "else 'stop'", "[use, END]": "[use, 'stop']"}),
    ],
}
