from tutor.course import right, wrong

EDIT = "lambda refund: replace(refund, amount=new_amount)"
SEND = 'send(f"May {refund.customer} have {refund.amount} euros?")'
PAUSE = 'pause("Do you approve?")'
UNLESS_APPROVED = "        if not refund.approved:\n"
IF_PAUSED = "    if result.paused:\n        result = refund_desk().resume(config)\n"
IF_LARGE = "        if refund.amount > limit"
NO_PAY_NODE = {'    pay = graph.node("pay", pay_out)\n': "", ">> pay ": ""}
PAY = "        paid = pay_out(refund)\n"
PAY_INLINE = "        paid = replace(refund, paid=refund.amount)\n"
RETURN_PAID = {'")\n        return refund': '")\n        return paid'}
ELSE_INVOKE = "    else:\n        desk.invoke(result.state)\n"
RESUME_A_FORK = "    desk.resume(desk.fork(config, 1))\n"

ANSWERS = {
    "change-amount": [
        right("""
            def settle(config, euros):
                def edit(saved):
                    return Refund(saved.customer, saved.pizzas, amount=euros, approved=True)

                desk.resume(config, update=edit)
        """),
        right("def settle(c, n):\n    tutor.play(desk, c, update=lambda r: replace(r, amount=n))"),
        wrong("The manager said 30", {"amount=new_amount": "amount=20"}),
        wrong("changes `paid`", {"amount=new_amount": "paid=new_amount"}),
        wrong("was saved as 'Ben'", {"replace(refund,": "replace(ana,"}),
        wrong("pass a function", {EDIT: "replace(ana, amount=new_amount)"}),
        wrong("must return a Refund", {EDIT: "lambda refund: new_amount"}),
        wrong("began a new run", {f"resume(config, {EDIT})": "invoke(ana, config)"}),
        wrong("still waiting", {"resume(config, ": "fork(config, 1, "}),
        wrong("amount=new_amount", {EDIT: "amount=new_amount"}),
        wrong("amount=new_amount", {EDIT: "new_amount"}),
        wrong("ran 2 times", {"    return refund_desk": RESUME_A_FORK + "    return refund_desk"}),
    ],
    "text-once": [
        right(
            {
                '"price", work_out_amount': '"price", lambda r: text_manager(work_out_amount(r))',
                '    text = graph.node("text", text_manager)\n': "",
                ">> text ": "",
            }
        ),
        right(
            {
                UNLESS_APPROVED: "        while refund.approved is False:\n",
                '"text"': '"notify"',
                SEND: 'send("Please look at", refund)',
            }
        ),
        wrong("Even inside the `if`", {SEND: "pass", PAUSE: f"{SEND}\n            {PAUSE}"}),
        wrong("only after the pause", {"text >> ask": "ask >> text"}),
        wrong("no text at all", {SEND: "print('May she?')"}),
        wrong("before the first pause", {UNLESS_APPROVED: f"        {SEND}\n{UNLESS_APPROVED}"}),
        wrong("never paused", {PAUSE: "pass"}),
        wrong("paused again", {"if not refund.approved": "if True"}),
        wrong("returned nothing", {f"{SEND}\n        return refund": SEND}),
        wrong("after `price`", {"price >> text": "text >> price"}),
        wrong("24 euros", {SEND: 'send("May Ana have 36 euros?")'}),
        wrong(
            "paid before `pause`",
            NO_PAY_NODE
            | {UNLESS_APPROVED: PAY + UNLESS_APPROVED}
            | {f"{PAUSE}\n        return refund": f"{PAUSE}\n        return paid"},
        ),
    ],
    "big-refunds": [
        right("""
            def trusting_desk(most):
                graph = StateGraph(Refund)
                price = graph.node("price", work_out_amount)
                ask = graph.node("ask", ask_manager)
                pay = graph.node("pay", pay_out)
                tell = graph.node("tell", tell_customer)
                START >> price
                graph.conditional_edge(price, lambda r: ask if r.amount > most else pay, [ask, pay])
                ask >> pay >> tell >> END
                return graph.compile()
        """),
        right(
            {
                "        return refund\n": "        return pay_out(refund)\n",
                '    pay = graph.node("pay", pay_out)\n': "",
                ">> pay ": "",
            }
        ),
        wrong("exactly the limit", {"> limit": ">= limit"}),
        wrong("Pause only when", {"> limit": "> 30"}),
        wrong("only while", {"limit and not": "limit or not"}),
        wrong("paused again", {" and not refund.approved": ""}),
        wrong("had left the till", {"ask >> pay": "pay >> ask"}),
        wrong("not told", {"pay >> tell": "tell >> pay"}),
        wrong("never paused", {"price >> ask": "ask >> price"}),
        wrong("paid before `pause`", NO_PAY_NODE | RETURN_PAID | {IF_LARGE: PAY + IF_LARGE}),
        wrong("paid before `pause`", NO_PAY_NODE | RETURN_PAID | {IF_LARGE: PAY_INLINE + IF_LARGE}),
        wrong("ran 2 times", {"        return refund\n": PAY + "        return refund\n"}),
    ],
    "from-disk": [
        right("""
            def morning_shift(path, thread):
                config = GraphConfig(thread_id=thread, checkpointer=SqliteCheckpointer(path))
                try:
                    desk.resume(config)
                except tutor.AlreadyCompletedError:
                    pass
                return desk.history(config)[-1].state.reply
        """),
        right(
            {
                "(file_name))": '(file_name), interrupt_before=["pay"])',
                "result.paused": "result.next_nodes",
            }
        ),
        wrong("is empty", {"SqliteCheckpointer(file_name)": "MemoryCheckpointer()"}),
        wrong("another file", {"(file_name))": '("refunds.db"))'}),
        wrong("another thread", {"thread_id=thread_id": 'thread_id="refund-ana"'}),
        wrong("finished already", {"if result.paused": "if True"}),
        wrong("began a new run", {"resume(config)": "invoke(result.state, config)"}),
        wrong("only the text", {"result.state.reply": "result"}),
        wrong("result of the finished run", {"result = refund_desk().resume": "desk.resume"}),
        wrong("still waiting", {IF_PAUSED: ""}),
        wrong("only settings", {"result.paused": "config.paused"}),
        wrong("ran 2 times", {"    if result": RESUME_A_FORK + "    if result"}),
        wrong("paid already", {IF_PAUSED: IF_PAUSED + ELSE_INVOKE}),
    ],
}
