from typing import Any

from tutor.agents.retrieval import Passage, SearchIndex
from tutor.agents.simulated import SimulatedModel
from tutor.agents.skills import Prompt, SkillReply
from tutor.course import Case, Exercise, Outcome, Wrong, graph_from, state_for
from tutor.levels.retrieval.reader import HANDBOOK, read_passages
from tutor.trace.recorder import record

NO_ANSWER = "I cannot find that in our handbook."
COMPARISON_ADVICE = (
    "Check that the model's source reaches your router, and that it is compared with the `id` of "
    "each passage."
)
OTHER_HANDBOOK = [
    ["p7", "Pets", "A dog may sit on the terrace."],
    ["p8", "Terrace", "The terrace has heaters. The terrace closes at 10 pm."],
]


def try_desk(answer: Any, case_input: dict[str, Any]) -> Outcome:
    """Log each search, rewrite and answer, in order. `source` makes the model cite that id."""
    passages = [Passage(*fields) for fields in case_input.get("handbook", [])] or HANDBOOK
    log: list[dict[str, Any]] = []

    class LoggingIndex(SearchIndex):
        def search(self, query: str, limit: int = 3) -> list[Passage]:
            found = super().search(query, limit)
            log.append({"kind": "search", "query": query, "ids": [p.id for p in found]})
            return found

    def reply_and_log(prompt: Prompt) -> SkillReply:
        reply = read_passages(prompt, passages)
        if not isinstance(reply, dict):
            log.append({"kind": "rewrite", "reply": reply})
            return reply
        reply = reply | {"source": case_input.get("source", reply["source"])}
        log.append(
            {
                "kind": "answer",
                "has_question": case_input["question"] in prompt.text,
                "ids": [p.id for p in passages if p.id in prompt.text],
                "text_ids": [p.id for p in passages if p.text in prompt.text],
                "reply": reply,
            }
        )
        return reply

    graph = graph_from(answer, SimulatedModel([reply_and_log]), LoggingIndex(passages))
    run = record(graph, state_for(graph, {"question": case_input["question"]}))
    return Outcome([run], {"log": log})


def get_entries(outcome: Outcome, kind: str) -> list[dict[str, Any]]:
    return [entry for entry in outcome.facts["log"] if entry["kind"] == kind]


def judge_prompts(case: Case, outcome: Outcome) -> Wrong | None:
    searches = get_entries(outcome, "search")
    if not searches:
        return Wrong("The check's index was never searched. Use the `index` that you are given.")
    found_ids: list[str] = []
    allowed_ids: set[str] = set()  # a second attempt may keep the first one's passages
    for entry in outcome.facts["log"]:
        if entry["kind"] == "search":
            found_ids = entry["ids"]
            allowed_ids.update(found_ids)
        elif entry["kind"] == "answer" and (problem := check_prompt(entry, found_ids, allowed_ids)):
            return Wrong(problem)
    if searches[0]["query"] != case.input["question"]:
        return Wrong(f"The first search was for {searches[0]['query']!r}. Search for the question.")
    return None


def check_prompt(entry: dict[str, Any], found_ids: list[str], allowed_ids: set[str]) -> str | None:
    if not found_ids:
        return "No passage had been found, and the model was asked to answer all the same."
    if not entry["has_question"]:
        return "The model was not given the customer's own question. Pass `inquiry.question`."
    for passage_id in found_ids:
        if passage_id not in entry["text_ids"]:
            return f"The search found {passage_id!r}, and the prompt lacks that passage's text."
        if passage_id not in entry["ids"]:
            return f"The prompt lacks the id {passage_id!r}, so the model cannot cite that passage."
    for passage_id in entry["text_ids"]:
        if passage_id not in allowed_ids:
            return (
                f"The prompt has the passage {passage_id!r}, which the search did not find. Send "
                "only the search results, and not the whole handbook."
            )
    return None


def judge_reply(case: Case, outcome: Outcome) -> Wrong | None:
    """`expect["source"]` is the id to cite, or "" if the desk must abstain."""
    reply, source = outcome.state.get("reply"), outcome.state.get("source")
    answers, found_ids = get_entries(outcome, "answer"), get_entries(outcome, "search")[-1]["ids"]
    if not case.expect["source"]:
        if reply == NO_ANSWER:
            return Wrong(f"The desk abstains, yet cites {source!r}.") if source else None
        if source and source not in found_ids:
            return Wrong(
                f"The desk cites {source!r}, and the search found {found_ids}. Abstain unless the "
                "source is among the ids that this search found."
            )
        return Wrong(f"No passage has the answer, and the desk replied {reply!r:.100}. Abstain.")
    if not answers:
        return Wrong(
            f"The search found {found_ids}, and the check's model was not asked for an `Answer`."
        )
    answer = answers[-1]["reply"]
    if reply == NO_ANSWER:
        return Wrong(
            f"The model cited {answer['source']!r}, the search found {found_ids}, and the desk "
            f"abstained. {COMPARISON_ADVICE}"
        )
    if source != case.expect["source"]:
        return Wrong(f"The model cited {case.expect['source']!r}, and `source` is {source!r:.100}.")
    if not isinstance(reply, str) or answer["text"] not in reply:
        return Wrong(f"`reply` is {reply!r:.100}, and should be the model's text.")
    return None


def judge_attempts(case: Case, outcome: Outcome) -> Wrong | None:
    searches, rewrites = get_entries(outcome, "search"), get_entries(outcome, "rewrite")
    log = outcome.facts["log"]
    if case.expect["search_count"] == 1:
        if rewrites or len(searches) > 1:
            return Wrong("The first attempt needs no retry here. Rewrite only after a failure.")
        return None
    for search, answer, _ in zip(log, log[1:], log[2:], strict=False):
        is_attempt = (search["kind"], answer["kind"]) == ("search", "answer")
        if is_attempt and answer["reply"]["source"] in search["ids"]:
            return Wrong(
                f"The model cited {answer['reply']['source']!r}, which the search found, and the "
                f"run did not end there. {COMPARISON_ADVICE}"
            )
    if not rewrites:
        cause = "found no passage with the answer" if searches[0]["ids"] else "found nothing"
        return Wrong(f"The first search {cause}, and `rewrite_query` was not called.")
    if len(searches) > 2 or len(rewrites) > 1:
        return Wrong(
            f"The desk searched {len(searches)} times and rewrote {len(rewrites)} times. After "
            "one rewrite, the next failure must end in abstaining."
        )
    if len(searches) < 2:
        return Wrong("The query was rewritten, and no search followed. Go back to the search.")
    if searches[1]["query"] != rewrites[0]["reply"]:
        return Wrong(f"The model rewrote the query as {rewrites[0]['reply']!r}. Search for that.")
    return None


def judge_desk(case: Case, outcome: Outcome) -> Wrong | None:
    return judge_prompts(case, outcome) or judge_reply(case, outcome)


def judge_persistent_desk(case: Case, outcome: Outcome) -> Wrong | None:
    if outcome.problem and len(get_entries(outcome, "search")) <= 2:
        return Wrong(outcome.problem)
    return (
        judge_prompts(case, outcome) or judge_attempts(case, outcome) or judge_reply(case, outcome)
    )


def create_case(question: str, source: str, search_count: int = 1, **options: Any) -> Case:
    name = f'"{question}"' + (", with another handbook" if "handbook" in options else "")
    if "cites" in options:
        options["source"] = options.pop("cites")
        name += f", when the model cites {options['source']!r}"
    expected = {"source": source, "search_count": search_count}
    return Case(name, {"question": question} | options, expected)


CANCELLATION = create_case("Can I call off my order?", "cancelling")  # not the first result
FREE_DELIVERY = create_case("Is delivery free?", "delivery-fee")

cite_source = Exercise(
    name="cite-source",
    title="Cite the passage that was used",
    answer="citing_desk",
    cases=[
        CANCELLATION,
        FREE_DELIVERY,
        create_case("Is delivery free?", "late-orders", cites="late-orders"),
        create_case("Is a dog allowed on the terrace?", "p7", handbook=OTHER_HANDBOOK),
        create_case("Can I park outside?", ""),
    ],
    trial=try_desk,
    judge=judge_desk,
    hints=[
        "Click the node `answer` at the end of the run above. Does its prompt have any id to cite?",
        "Two lines change: the one that builds `evidence`, and the last `return`.",
        'Use `f"[{passage.id}] {passage.text}"` for each passage, and `source=answer.source`.',
    ],
    praise="The citation now points to the passage that the answer came from.",
)

abstain = Exercise(
    name="abstain",
    title="Repair the desk that believes every citation",
    answer="honest_desk",
    cases=[
        create_case("Do you deliver ice cream?", ""),
        create_case("Can I park outside?", ""),
        create_case("Who invented pizza?", ""),
        create_case("Do you deliver ice cream?", "", cites="payment"),
        create_case("Do you deliver ice cream?", "", cites="delivery"),
        CANCELLATION,
        FREE_DELIVERY,
    ],
    trial=try_desk,
    judge=judge_desk,
    hints=[
        "Step to the end of the run above. Is its `source` one of the `passages`?",
        "`inquiry.passages` holds `Passage` objects, and `source` is a string. Make a list of ids.",
        "`after_search` is the one from the lesson. In `after_answer`, return `END` only if "
        "`inquiry.source in [passage.id for passage in inquiry.passages]`.",
    ],
    praise="No answer goes out unless it names a passage that the model was shown.",
)

rewrite_once = Exercise(
    name="rewrite-once",
    title="Rewrite a failed query, once",
    answer="persistent_desk",
    cases=[
        create_case("Anything plant-based?", "vegan-food", 2),
        CANCELLATION,
        create_case("Does the pizza sauce have nuts?", "allergens", 2),
        create_case("Can I park outside?", "", 2),
        create_case("Do you deliver ice cream?", "", 2),
        create_case("Do you deliver ice cream?", "", 2, cites="payment"),
    ],
    trial=try_desk,
    judge=judge_persistent_desk,
    may_fail=True,
    hints=[
        "Start from your `honest_desk`. Add a node that rewrites, with an edge back to the search.",
        "Both routers can fail. Each then goes to the rewrite if `query` is empty, else abstains.",
        "Let the new node set `query`, and search for `inquiry.query or inquiry.question`.",
    ],
    praise="One more search finds what the customer's words missed, and the loop always ends.",
)

EXERCISES = [cite_source, abstain, rewrite_once]
