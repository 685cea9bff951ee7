from tutor.course import right, wrong

LINE = "START >> estimate >> write >> greet >> sign >> END"
OFFER = 'replace(ticket, reply=f"{ticket.reply} Dessert is on us.")'

ANSWERS = {
    "sign": [
        right({LINE: "START >> estimate >> write >> greet >> END\n    greet >> sign >> END"}),
        right({"sign = graph": "last = graph", ">> sign": ">> last", "Shop": "Shop."}),
        wrong("to `sign`, so it can never run", {">> sign ": ""}),
        wrong("no outgoing edge", {"sign >> END": "sign"}),
        wrong("too early", {"write >> greet >> sign": "sign >> write >> greet"}),
        wrong("should have come next", {"greet >> sign": "sign >> greet"}),
        wrong("forks", {"greet >> sign >> END": "greet >> END\n    START >> sign >> END"}),
        wrong("no parentheses", {", sign_reply)": ", sign_reply())"}),
        wrong("no parentheses", {", sign_reply)": ", sign_reply(ticket))"}),
        wrong("no handle named", {"sign = graph": "graph"}),
        wrong("is a function", {">> sign ": ">> sign_reply "}),
        wrong("names must be", {'"sign"': '"signature"'}),
        wrong("not signed", {", sign_reply)": ", add_greeting)"}),
        wrong("not replace it", {"{ticket.reply} ": ""}),
        wrong("different names", {"sign_reply": "sign"}),
        wrong("Yours, the Pizza Shop", {"Yours, the Pizza Shop": "Ciao, Luigi"}),
        wrong("comes after `END`", {"sign >> END": "END >> sign"}),
        wrong("two `>`", {"greet >> sign": "greet > sign"}),
        wrong("other three nodes", {'"estimate", estimate_wait': '"estimate", add_greeting'}),
    ],
    "dessert": [
        right({"return replace": "ticket = replace"}),
        right({"    return ticket": "    else:\n        return replace(ticket)", "us.": "us!"}),
        wrong("`if` is skipped", {"    return ticket\n": ""}),
        wrong("must return the copy", {"return replace": "replace"}),
        wrong("not more than 30", {"> 30": ">= 30"}),
        wrong("not more than 30", {"ticket.minutes > 30": "True"}),
        wrong("whole ticket", {OFFER: '"Dessert is on us."'}),
        wrong("old reply", {"{ticket.reply} ": ""}),
        wrong("also changed", {"replace(ticket, ": "Ticket(ticket.customer, ticket.pizzas, "}),
        wrong("immutable", {f"return {OFFER}": 'ticket.reply += " Dessert is on us."'}),
        wrong("wait is 60 minutes", {"ticket.minutes > 30": 'ticket.customer == "Ben"'}),
        wrong("should end with", {"is on us": "is free"}),
    ],
    "till": [
        right({"bill.total >= 30": "bill.pizzas > 2", "10 *": "10.0 *"}),
        right("""
            @dataclass(frozen=True)
            class Bill:
                pizzas: int
                total: int = 0
                saved: int = 0

            def till():
                def cut(b):
                    saved = 0 if b.total < 30 else 5
                    return replace(b, saved=saved, total=b.total - saved)

                g = StateGraph(Bill)
                last = g.node("delivery", lambda b: replace(b, total=b.total + 3))
                first = g.node("price", lambda b: replace(b, total=b.pizzas * 10))
                START >> first
                first >> g.node("discount", cut) >> last >> END
                return g.compile()
        """),
        wrong("exactly 30", {">= 30": "> 30"}),
        wrong("Both branches", {"    return bill\n": ""}),
        wrong("leaves a smaller one alone", {"bill.total >= 30": "True"}),
        wrong("adds 3", {"bill.total + 3": "3"}),
        wrong("10 for each", {"10 * bill.pizzas": "10"}),
        wrong("should have come next", {"discount >> delivery": "delivery >> discount"}),
        wrong("whole bill", {"replace(bill, total=bill.total + 3)": "bill.total + 3"}),
        wrong("to `delivery`, so it can never run", {">> delivery ": ""}),
        wrong("different names", {"give_discount": "discount"}),
        wrong("Did you mean 'total'", {"total=bill.total + 3": "totl=bill.total + 3"}),
        wrong("StateGraph(...)", {"StateGraph(Bill)": "StateGraph(Ticket)"}),
        wrong("is a field", {"bill.total + 3": "total + 3"}),
        wrong("to `price`, so it can never run", {">> price ": ""}),
    ],
}
