import json
from typing import Any

from tutor.agents.simulated import SimulatedModel
from tutor.agents.skills import Prompt, SkillReply
from tutor.agents.store import MemoryStore
from tutor.course import Case, Exercise, Outcome, Wrong, graph_from, state_for, steps_of
from tutor.levels.memory.note_taker import take_notes
from tutor.trace.recorder import record

ANA, OTHER_ANA, BO = ("c-17", "Ana"), ("c-42", "Ana"), ("c-170", "Bo")
QUESTION = "What do you know about me?"

# A message, its sender's id and name, and its effect: the topic and the new value, or None.
Turn = tuple[tuple[str, str], str, str, str | None]


def try_visits(answer: Any, case_input: dict[str, Any]) -> Outcome:
    """Run each message on a new desk, and log its reply's prompt and the store afterwards."""
    store, runs = MemoryStore(), []
    prompts: list[str | None] = []
    contents = []

    def reply_and_log(prompt: Prompt) -> SkillReply:
        if prompt.schema is None:
            prompts[-1] = prompt.text.replace(prompt.request, "")
        return take_notes(prompt)

    for customer_id, name, message in case_input["visits"]:
        prompts.append(None)
        graph = graph_from(answer, SimulatedModel([reply_and_log]), store)
        values = {"customer_id": customer_id, "name": name, "message": message}
        runs.append(record(graph, state_for(graph, values)))
        if runs[-1].ending["kind"] != "finished":
            break
        entries = [[namespace, store.search(namespace)] for namespace in store.list_namespaces()]
        contents.append(json.dumps(entries).lower())
    return Outcome(runs, {"prompts": prompts, "store_contents": contents})


def judge_visits(case: Case, outcome: Outcome) -> Wrong | None:
    """Follow the messages with a dict of what each customer's notes should be."""
    notes: dict[str, dict[str, str]] = {}
    removed: dict[str, str] = {}  # value: "replaced" or "forgotten"
    for index, ((customer_id, _), message, topic, value) in enumerate(case.expect):
        own_notes = notes.setdefault(customer_id, {})
        problem = check_prompt(outcome.facts["prompts"][index], customer_id, notes, removed)
        if problem:
            step = next(iter(steps_of(outcome.runs[index], "recall")), None)
            return Wrong(f"In run {index + 1}, {problem}", step, index)
        removed_topics = [name for name in own_notes if topic in (name, "all")]
        for name in removed_topics:
            removed[own_notes.pop(name)] = "replaced" if value else "forgotten"
        if value:
            own_notes[topic] = value
            removed.pop(value, None)
        content = outcome.facts["store_contents"][index]
        problem = check_store(content, notes, removed) or check_keys(content, notes, removed_topics)
        if problem:
            return Wrong(f'After {customer_id} said "{message}", {problem}', run=index)
    return None


def check_prompt(
    prompt: str | None, customer_id: str, notes: dict[str, dict[str, str]], removed: dict[str, str]
) -> str | None:
    if prompt is None:
        return "the check's model wrote no reply. Pass the `model` you are given to `build_desk`."
    prompt = prompt.lower()
    for owner, owner_notes in notes.items():
        for value in owner_notes.values():
            if owner != customer_id and value.lower() in prompt:
                return (
                    f'the prompt for customer {customer_id} has "{value}", which is a note on '
                    f"customer {owner}. Only `visit.customer_id` tells customers apart."
                )
    for value, fate in removed.items():
        if value.lower() in prompt:
            return f'the prompt still has "{value}", which was {fate}.'
    for topic, value in notes[customer_id].items():
        if value.lower() not in prompt:
            return (
                f'the prompt lacks the {topic} of customer {customer_id}, "{value}", which is in '
                "the store. `recall` must read the namespace that `save` wrote to, on every visit "
                "of that customer, and return all of its notes in `notes`."
            )
        if topic not in prompt:
            return (
                f'the prompt has "{value}" without its topic, "{topic}", so the model cannot tell '
                "what it is."
            )
    return None


def check_store(
    content: str, notes: dict[str, dict[str, str]], removed: dict[str, str]
) -> str | None:
    for value, fate in removed.items():
        if value.lower() in content:
            fix = "A `put` with the same key replaces" if fate == "replaced" else "`delete` removes"
            return f'the store still has "{value}", which should be {fate}. {fix} a value.'
    for owner, owner_notes in notes.items():
        for topic, value in owner_notes.items():
            if value.lower() not in content:
                return (
                    f'the store lacks the {topic} of customer {owner}, "{value}". Each note must '
                    "be in the `store` that you are given, under a namespace and key of its own, "
                    "until its own customer has it replaced or forgotten."
                )
    return None


def check_keys(content: str, notes: dict[str, dict[str, str]], topics: list[str]) -> str | None:
    """A topic that no customer has a note on must not remain with an empty value."""
    for topic in topics:
        if f'"{topic}"' in content and not any(topic in own_notes for own_notes in notes.values()):
            return f'the store still has the key "{topic}". Remove it with `delete`, not `put`.'
    return None


def create_case(name: str, *turns: Turn, message: str = "") -> Case:
    """Every sender asks a question at the end, so that their notes must reach a prompt."""
    senders = dict.fromkeys(turn[0] for turn in turns)
    all_turns = [*turns, *(ask(sender) for sender in senders if ask(sender) != turns[-1])]
    visits = [[*sender, text] for sender, text, _, _ in all_turns]
    return Case(name, {"visits": visits}, all_turns, message=message)


def ask(sender: tuple[str, str]) -> Turn:
    return sender, QUESTION, "", None


def remember(sender: tuple[str, str], topic: str, value: str) -> Turn:
    opening = {"allergy": "I am allergic to", "address": "I live at"}.get(topic, "My favourite is")
    return sender, f"{opening} {value}.", topic, value


def forget(sender: tuple[str, str], topic: str) -> Turn:
    return (
        sender,
        f"Please forget {'everything' if topic == 'all' else f'my {topic}'}.",
        topic,
        None,
    )


ANAS_ALLERGY = remember(ANA, "allergy", "peanuts")
ANAS_ADDRESS = remember(ANA, "address", "12 Mill Lane")
ANAS_FAVOURITE = remember(ANA, "favourite", "funghi")
BOS_ALLERGY = remember(BO, "allergy", "sesame")

recall_all = Exercise(
    name="recall-all",
    title="Recall everything",
    answer="attentive_desk",
    cases=[
        create_case("Ana gives her address", ANAS_ADDRESS),
        create_case("Ana gives three facts", ANAS_ALLERGY, ANAS_ADDRESS, ANAS_FAVOURITE),
        create_case("Ana and Bo each give a fact", ANAS_FAVOURITE, BOS_ALLERGY),
        create_case("a customer with no notes", ask(BO)),
    ],
    trial=try_visits,
    judge=judge_visits,
    hints=[
        "`get` reads one key. Which method of the store reads a whole namespace?",
        '`store.search(("customers", visit.customer_id))` is a dict from topic to value.',
        'Start with `notes = ""`, add `f"{topic}: {value}\\n"` for each item of that dict, and '
        "then return `replace(visit, notes=notes)`.",
    ],
    praise="Whatever the desk has saved now reaches the model, in any later thread.",
)

keep_apart = Exercise(
    name="keep-apart",
    title="Repair the desk that mixes up customers",
    answer="private_desk",
    cases=[
        create_case("two customers called Ana", ANAS_ADDRESS, ask(OTHER_ANA)),
        create_case(
            "both Anas give an allergy", ANAS_ALLERGY, remember(OTHER_ANA, "allergy", "gluten")
        ),
        create_case("Ana comes back as Ana Lopez", ANAS_ALLERGY, ask(("c-17", "Ana Lopez"))),
        create_case("Ana and Bo", ANAS_ADDRESS, ANAS_FAVOURITE, BOS_ALLERGY),
    ],
    trial=try_visits,
    judge=judge_visits,
    hints=[
        "Click the node `recall` at the end of the run above. Which namespace did it read?",
        "Anyone can type any name. Which field of `Visit` is different for every customer?",
        "Make the namespace from `visit.customer_id`, in both `recall` and `save`.",
    ],
    praise="The namespace comes from an id that the customer cannot choose.",
)

correct_and_forget = Exercise(
    name="correct-and-forget",
    title="Correct and forget",
    answer="respectful_desk",
    cases=[
        create_case("Ana gives two facts", ANAS_ALLERGY, ANAS_ADDRESS),
        create_case("Ana moves house", ANAS_ADDRESS, remember(ANA, "address", "3 Quay Street")),
        create_case(
            "Ana has one note forgotten", ANAS_ALLERGY, ANAS_ADDRESS, forget(ANA, "address")
        ),
        create_case(
            "Ana has everything forgotten",
            ANAS_ALLERGY,
            ANAS_ADDRESS,
            ANAS_FAVOURITE,
            BOS_ALLERGY,
            forget(ANA, "all"),
        ),
        create_case(
            "the other Ana has a note forgotten that she never gave",
            ANAS_ALLERGY,
            forget(OTHER_ANA, "allergy"),
        ),
    ],
    trial=try_visits,
    judge=judge_visits,
    hints=[
        "`recall` can be the one from exercise 1 or 2. `save` has three branches, one for each "
        "row.",
        '"all" is not a key in the store. Get the keys from `store.search(namespace)`.',
        'If the action is "remember", `put`. Else, if the topic is "all", `delete` each key of '
        "`store.search(namespace)`. Else `delete` the one topic.",
    ],
    praise="When this desk says that it has forgotten, it is true.",
)

EXERCISES = [recall_all, keep_apart, correct_and_forget]
