from tutor.course import right, wrong

LABEL = 'f"[{passage.id}] {passage.text}"'
FOUND_IDS = "[passage.id for passage in inquiry.passages]"
AFTER_SEARCH = "answer if inquiry.passages else give_up"

ANSWERS = {
    "cite-source": [
        right({LABEL: 'f"{passage.text} (id: {passage.id})"'}),
        right({LABEL: "str(passage)"}),
        right({LABEL: 'f"id: {passage.id}\\ntext: {passage.text}"'}),
        wrong("lacks the id", {LABEL: "passage.text"}),
        wrong("lacks that passage's text", {LABEL: "passage.id"}),
        wrong("The model cited 'cancelling'", {"source=answer.source": "source=found[0].id"}),
        wrong("lacks that passage's text", {"passage in found]": "passage in found[:1]]"}),
        wrong("should be the model's text", {"reply=answer.text": "reply=answer.source"}),
        wrong("should be the model's text", {"reply=answer.text": "reply=answer"}),
        wrong("not the whole handbook", {"passage in found]": "passage in index.passages]"}),
        wrong(
            "The model cited 'late-orders'",
            {"=answer.source": "=[p.id for p in found if answer.text in p.text][0]"},
        ),
    ],
    "abstain": [
        right({"inquiry.source in found_ids": "any(inquiry.source == i for i in found_ids)"}),
        right({AFTER_SEARCH: "give_up if len(inquiry.passages) == 0 else answer"}),
        wrong("asked to answer all the same", {AFTER_SEARCH: "answer"}),
        wrong("cites 'payment'", {FOUND_IDS: "[passage.id for passage in index.passages]"}),
        wrong("with the `id` of each passage", {FOUND_IDS: "inquiry.passages"}),
        wrong("the desk abstained", {FOUND_IDS: "[inquiry.passages[0].id]"}),
        wrong("Abstain", {FOUND_IDS: "str(inquiry.passages)"}),
    ],
    "rewrite-once": [
        right({"give_up if inquiry.query else rewrite": "[rewrite, give_up][bool(inquiry.query)]"}),
        right("""
            def persistent_desk(model, index):
                def attempt(inquiry, query):
                    found = index.search(query)
                    if found:
                        answer = ask_with_sources(model, inquiry.question, found)
                        if answer.source in {passage.id for passage in found}:
                            return replace(inquiry, reply=answer.text, source=answer.source)

                def respond(inquiry):
                    return (
                        attempt(inquiry, inquiry.question)
                        or attempt(inquiry, rewrite_query(model, inquiry.question))
                        or abstain(inquiry)
                    )

                graph = StateGraph(Inquiry)
                START >> graph.node("respond", respond) >> END
                return graph.compile()
        """),
        right(
            {
                "inquiry, passages=": "inquiry, query=inquiry.query or inquiry.question, passages=",
                "give_up if inquiry.query": "give_up if inquiry.query != inquiry.question",
            }
        ),
        wrong("no search followed", {"rewrite >> search": "rewrite >> give_up"}),
        wrong("did not end there", {"END if inquiry.source": "rewrite if inquiry.source"}),
        wrong("was not called", {"query=rewrite_query(model, inquiry.question) or": "reply="}),
        wrong("No passage had been found", {"START >> search": "START >> answer"}),
        wrong("was not called", {FOUND_IDS: "[passage.id for passage in index.passages]"}),
        wrong("must end in abstaining", {"give_up if inquiry.query else rewrite": "rewrite"}),
        wrong("Search for that", {"inquiry.query or inquiry.question": "inquiry.question"}),
        wrong(
            "found no passage with the answer",
            {"in found_ids else after_failure(inquiry)": "in found_ids else give_up"},
        ),
        wrong(
            "the customer's own question",
            {"sources(model, inquiry.question": "sources(model, inquiry.query or inquiry.question"},
        ),
        wrong("Search for the question", {"START >> search": "START >> rewrite"}),
    ],
}
