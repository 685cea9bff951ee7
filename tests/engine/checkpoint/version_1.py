"""The graph behind version_1.db. To rewrite that file, run this one with graph-tutor 0.1.0."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tutor import END, START, GraphConfig, SqliteCheckpointer, StateGraph, TutorError, pause

DATABASE = Path(__file__).with_suffix(".db")
THREADS = {
    "before": {"interrupt_before": ["ask"]},
    "after": {"interrupt_after": ["plan"]},
    "in a loop": {"interrupt_after": ["again"]},
    "in a subgraph": {},
    "failed": {"max_iterations": 1},
}


@dataclass(frozen=True)
class Meal:
    log: tuple = ()
    price: int = 0
    approved: bool = False


def add_entry(meal, entry):
    return replace(meal, log=(*meal.log, entry))


def build_graph():
    inner = StateGraph(Meal)
    START >> inner.node("ask", lambda meal: meal if meal.approved else pause("May I?")) >> END
    graph = StateGraph(Meal)
    plan, soup, pie, serve = (
        graph.node(name, lambda _, name=name: name, update=add_entry, defer=name == "serve")
        for name in ("plan", "soup", "pie", "serve")
    )
    approval = graph.node("approval", inner.compile(), update=lambda m, _: add_entry(m, "ok"))
    price = graph.node("price", lambda meal: replace(meal, price=12))
    START >> plan >> graph.loop("again", back_to=plan, max_count=2, then=soup)
    soup >> [pie, approval, price, serve] >> END
    return graph.compile()


if __name__ == "__main__":
    store = SqliteCheckpointer(DATABASE)
    for thread_id, options in THREADS.items():
        config = GraphConfig(thread_id=thread_id, checkpointer=store, **options)
        with suppress(TutorError):
            build_graph().invoke(Meal(), config)
    store.close()
