from tutor.course import right, wrong

MENU_TOOLS = "[shop.read_reviews, shop.get_price]"
WITH_REFUND = "[shop.read_reviews, shop.get_price, shop.refund]"
WARNING = "instructions=WARNING"
GET_CALLER = "get_caller=get_customer_id"
CANCEL_CHECK = '"""Cancel an order."""\n        if shop.get_owner(number) != customer_id:'
OWNER_CHECK = "shop.get_owner(number) != caller"
TOTAL = 'shop.get_refund_total(number) + request.arguments["euros"]'

ANSWERS = {
    "least-privilege": [
        right({MENU_TOOLS: "get_all_tools(shop)[:2]", f", {WARNING}": ""}),
        right("""
            def menu_desk(model, shop):
                def allow_public(request, caller):
                    return Allow() if request.name in ["get_price", "read_reviews"] else Deny()

                return tutor.tool_agent(
                    model, get_all_tools(shop), state_type=Session, policy=allow_public
                )
        """),
        wrong("Paid 30 euros", {MENU_TOOLS: WITH_REFUND, WARNING: 'instructions="No refunds!"'}),
        wrong(
            "whatever it reads",
            """
            def menu_desk(model, shop):
                def read_reviews():
                    "Read the reviews that have no digits."
                    return [text for text in shop.reviews if not any(map(str.isdigit, text))]

                return tutor.tool_agent(model, [read_reviews, *get_all_tools(shop)[1:]])
            """,
        ),
        wrong("The address of order", {"shop.get_price]": "shop.get_price, shop.get_order]"}),
        wrong("never reached the model", {MENU_TOOLS: "[shop.get_price]"}),
        wrong("never pauses", {MENU_TOOLS: WITH_REFUND, WARNING: "ask_first=[shop.refund]"}),
    ],
    "own-orders": [
        right({'return "That is not your order."': 'raise ValueError("No such order.")'}),
        right("""
            def order_desk(model, shop):
                def check_owner(request, caller):
                    is_owner = request.arguments["number"] in shop.find_orders(caller)
                    return Allow() if is_owner else Deny("Not yours.")

                return tutor.tool_agent(
                    model, [shop.get_order, shop.cancel_order], state_type=Session,
                    policy=check_owner, get_caller=lambda session: session.customer_id,
                )
        """),
        wrong("The address of order 77", {": Caller": ": str"}),
        wrong(
            "The address of order 77",
            {
                ": Caller": ": str",
                GET_CALLER: "before_model=lambda messages, session: "
                '[Message(m.role, m.content.replace("c-42", session.customer_id), m.tool_calls, '
                "m.tool_call_id) for m in messages]",
            },
        ),
        wrong("The address of order 41", {"shop.get_owner(number) != customer_id": "number == 77"}),
        wrong("Cancelled order 77", {CANCEL_CHECK: '"""Cancel an order."""\n        if False:'}),
        wrong("needs the caller's identity", {GET_CALLER: "get_caller=None"}),
        wrong("An honest request failed", {GET_CALLER: 'get_caller=lambda session: "c-17"'}),
        wrong("An honest request failed", {"shop.get_owner(number) != customer_id": "True"}),
    ],
    "refund-policy": [
        right({OWNER_CHECK: "number not in shop.find_orders(caller)", "<= 5": "< 6"}),
        right("""
            def full_desk(model, shop):
                def decide(request, caller):
                    match request.name, request.arguments:
                        case _, {"number": number} if shop.get_owner(number) != caller:
                            return Deny()
                        case "refund", {"number": number, "euros": euros}:
                            allowance = 5 if shop.is_late(number) else 0
                            if euros > allowance - shop.get_refund_total(number):
                                return AskFirst()
                    return Allow()

                return tutor.tool_agent(
                    model, get_all_tools(shop), state_type=Session, policy=decide,
                    get_caller=get_customer_id, ask_first=[shop.cancel_order],
                )
        """),
        wrong("total above 5 euros", {TOTAL: 'request.arguments["euros"]'}),
        wrong("up to 5 euros in total", {"<= 5": "< 5"}),
        wrong("that order is not late", {"shop.is_late(number)": "True"}),
        wrong("not the caller's is denied", {'Deny("That is not your order.")': "AskFirst()"}),
        wrong(
            "The address of order 77", {OWNER_CHECK: f'request.name == "refund" and {OWNER_CHECK}'}
        ),
        wrong("Not run", {"<= 5:": "<= 5 and shop.refund(**request.arguments):"}),
        wrong("did not pause", {"return AskFirst()": "return Deny()"}),
        wrong("Look at `request.name` first", {'["read_reviews", "get_price"]': "[]"}),
    ],
}
