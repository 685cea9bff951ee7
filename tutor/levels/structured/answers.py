from tutor.course import right, wrong

PARSE = "return parse_reply(reply, PartyOrder)"
MENU = 'Literal["margherita", "funghi", "diavola"]'
FEEDBACK = 'Message("user", f"Correct your reply. {ticket.problem}")'
ADD_FEEDBACK = f"ticket = add_messages(ticket, {FEEDBACK})"

ANSWERS = {
    "party-order": [
        right(
            {"ge=5, le=50": "gt=4, lt=51", "Chat().say(text).messages": '[Message("user", text)]'}
        ),
        right("""
            from pydantic import BaseModel

            class PartyOrder(BaseModel):
                delivery: bool
                count: int = Field(ge=5, le=50)
                pizza: Literal["diavola", "funghi", "margherita"]

            def read_party_order(llm, text):
                prompt = [Message("system", "Take the order."), Message("user", text)]
                return parse_reply(llm.reply(prompt, schema=PartyOrder).content, PartyOrder)
        """),
        right(
            {"say(text)": 'say(f"Extract a party of 5 to 50 margherita or others from: {text}")'}
        ),
        right({"delivery: bool": "delivery: Literal[True, False]"}),
        wrong("replied in prose", {", schema=PartyOrder": ""}),
        wrong("returns a str", {PARSE: "return reply.content"}),
        wrong("returns a Message", {PARSE: "return reply"}),
        wrong("at least 5", {"ge=5": "ge=1"}),
        wrong("at most 50", {", le=50": ""}),
        wrong("your schema rejects it", {"ge=5": "gt=5"}),
        wrong("with `Literal`", {MENU: "str"}),
        wrong("no default", {"delivery: bool": "delivery: bool = False"}),
        wrong("no field `delivery`", {"    delivery: bool\n": ""}),
        wrong("Check its type hint", {"Annotated[int": "Annotated[float"}),
        wrong("never `None`", {"delivery: bool": "delivery: bool | None"}),
        wrong("allows 'hawaii'", {'"diavola"]': '"diavola", "hawaii"]'}),
        wrong("ask with another", {"schema=PartyOrder": "schema=Order"}),
        wrong("Send the `text`", {"say(text)": 'say("12 diavola, delivered please.")'}),
        wrong("never called", {"model.reply": "simulated_model.reply"}),
        wrong(
            "hides an invalid reply",
            {PARSE: f"try:\n        {PARSE}\n    except InvalidReplyError:\n        return None"},
        ),
    ],
    "retry-with-error": [
        right({FEEDBACK: 'Message("system", ticket.problem)'}),
        right(
            {
                ADD_FEEDBACK: "text = ticket.messages[0].content + ticket.problem\n"
                "            prompt = [Message('user', text)]\n"
                "            return add_messages(ticket, model.reply(prompt, schema=Order))"
            }
        ),
        right(
            {
                ADD_FEEDBACK: "pass",
                "else extract": "else explain",
                "[confirm, extract, END])": "[confirm, explain, END])\n    explain >> extract",
                "    def after_validate": "    explain = graph.node('explain', lambda ticket: "
                f"add_messages(ticket, {FEEDBACK}))\n\n    def after_validate",
            }
        ),
        wrong("lacks the newest validation error", {FEEDBACK: 'Message("user", "Try again.")'}),
        wrong("lacks the newest", {"if ticket.problem:": "if ticket.failures == 1:"}),
        wrong(
            "lacks the customer's message",
            {"reply(ticket.messages,": "reply(ticket.messages[-1:],"},
        ),
        wrong("as if the model had written it", {'Message("user"': 'Message("assistant"'}),
        wrong("must answer a tool call", {'Message("user"': 'Message("tool"'}),
        wrong("Only a `Chat`", {ADD_FEEDBACK: "ticket = ticket.say(ticket.problem)"}),
        wrong("gave up too early", {">= 3": ">= 2"}),
        wrong("Stop after 3", {">= 3": "> 3"}),
    ],
    "escalate": [
        right(
            {"ticket.failures >= 2": "ticket.failures > 1", "except ModelError": "except Exception"}
        ),
        right("""
            def escalating_desk(model):
                def take_order(ticket):
                    for attempt in range(2):
                        try:
                            reply = model.reply(ticket.messages, schema=Order)
                            order = parse_reply(reply, Order)
                            return replace(ticket, order=order, status="confirmed")
                        except InvalidReplyError as error:
                            problem = f"Invalid: {error}"
                            ticket = add_messages(ticket, reply, Message("user", problem))
                        except ModelError as error:
                            problem = f"No reply: {error}"
                            break
                    return replace(ticket, status="escalated", problem=problem)

                graph = StateGraph(Ticket)
                START >> graph.node("desk", take_order) >> END
                return graph.compile()
        """),
        right(
            {
                "problem=str(error))": 'problem=str(error), status="escalated")',
                "escalate if ticket.problem else validate": "END if ticket.status else validate",
                "[validate, escalate]": "[validate, END]",
            }
        ),
        wrong("Stop after 2", {">= 2": "> 2"}),
        wrong("gave up too early", {">= 2": ">= 1"}),
        wrong("Put the call in a `try`", {"except ModelError": "except InvalidReplyError"}),
        wrong(
            "retried after a `ModelError`", {"escalate if ticket.problem else validate": "validate"}
        ),
        wrong("must be text", {"problem=str(error)": "problem=error"}),
        wrong("cannot see why", {'status="escalated"': 'status="escalated", problem="Failed"'}),
        wrong(
            "A valid order was escalated",
            {'add_messages(ticket, reply), problem="")': "add_messages(ticket, reply))"},
        ),
        wrong('should be "escalated"', {'status="escalated"': 'status="rejected"'}),
        wrong("yet the ticket is confirmed", {"escalate >> END": "escalate >> confirm"}),
        wrong("lacks the newest validation error", {FEEDBACK: 'Message("user", "Try again.")'}),
    ],
}
