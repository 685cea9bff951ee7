from tutor.course import right, wrong

NAMESPACE = '("customers", visit.customer_id)'
ADD_LINE = 'notes += f"{topic}: {value}\\n"'
DELETE_ONE = "store.delete(namespace, note.topic)"
PUT = "store.put(namespace, note.topic, note.value)"

ANSWERS = {
    "recall-all": [
        right({ADD_LINE: 'notes += f"{value} is the {topic.title()}. "'}),
        right({"notes=notes": "notes=notes.title()"}),
        right({"notes=notes": f"notes=store.search({NAMESPACE})"}),
        right(
            {
                f"topic, value in store.search({NAMESPACE}).items():": "topic in "
                f'["allergy", "address", "favourite"]:\n            value = store.get({NAMESPACE}, '
                "topic)"
            }
        ),
        wrong("without its topic", {ADD_LINE: 'notes += f"{value}\\n"'}),
        wrong("the prompt lacks the", {"notes += ": "notes = "}),
        wrong("the prompt lacks the", {f"search({NAMESPACE})": 'search(("customers",))'}),
        wrong("a note on customer c-17", {f"search({NAMESPACE})": 'search(("customers", "c-17"))'}),
    ],
    "keep-apart": [
        right({NAMESPACE: "visit.customer_id"}),
        right({NAMESPACE: '("shop", visit.customer_id, "notes")'}),
        wrong("the prompt lacks the", {f"put({NAMESPACE}": 'put(("customers", visit.name)'}),
        wrong("the prompt lacks the", {NAMESPACE: "(visit.customer_id, visit.name)"}),
        wrong("a note on customer c-17", {NAMESPACE: '("customers", "everyone")'}),
        wrong("the store lacks", {"    def recall": "    store = MemoryStore()\n\n    def recall"}),
    ],
    "correct-and-forget": [
        right({"in store.search(namespace):": 'in ["allergy", "address", "favourite"]:'}),
        right("""
            def respectful_desk(model, store):
                def recall(visit):
                    return replace(visit, notes=str(store.get("profiles", visit.customer_id, {})))

                def save(visit):
                    profile, note = store.get("profiles", visit.customer_id, {}), visit.note
                    if note.action == "remember":
                        profile[note.topic] = note.value
                    else:
                        profile = {k: v for k, v in profile.items() if note.topic not in (k, "all")}
                    store.put("profiles", visit.customer_id, profile)
                    return visit

                return build_desk(model, recall, save)
        """),
        wrong("should be forgotten", {'elif note.topic == "all"': "elif False"}),
        wrong("the store lacks the allergy", {'elif note.topic == "all"': "elif True"}),
        wrong('still has the key "address"', {DELETE_ONE: 'store.put(namespace, note.topic, "")'}),
        wrong("should be replaced", {PUT: "store.put(namespace, note.value, note.topic)"}),
        wrong("should be forgotten", {DELETE_ONE: "store.delete(namespace, 'note.topic')"}),
        wrong("a note on customer c-17", {"visit.customer_id": "visit.name"}),
    ],
}
