"""Predicates and checks that several built-in levels share.

A `Mistake` replaces the message of a failed case, so its predicate must prove what it says.
"""

from collections.abc import Callable, Iterable

from tutor.course import Case, Mistake, Outcome, Wrong
from tutor.trace.trace import Trace

type Predicate = Callable[[Case, Outcome], bool]


def match_error_type(type_name: str) -> Predicate:
    return lambda case, outcome: outcome.problem.startswith(f"{type_name}:")


def match_error_text(*fragments: str) -> Predicate:
    """For errors of Python and of libraries. The engine's errors have findings instead."""
    return lambda case, outcome: all(fragment in outcome.problem for fragment in fragments)


def has_finding(outcome: Outcome, code: str, node: str | None = None) -> bool:
    """Whether the engine reported `code`, for `node` if one is given."""
    return any(
        found_code == code and node in (None, found_node)
        for found_code, found_node in outcome.findings
    )


def match_finding(code: str, node: str | None = None) -> Predicate:
    return lambda case, outcome: has_finding(outcome, code, node)


def match_sole_finding(code: str, node: str) -> Predicate:
    """Match only if every finding is about `node`, so that no other node can be the cause."""
    return lambda case, outcome: (
        has_finding(outcome, code, node) and all(name == node for _, name in outcome.findings)
    )


def diagnose_run_past(node: str) -> Mistake:
    """For a node that must be the last of its run."""
    return Mistake(
        lambda case, outcome: any(node in step for step in outcome.run.steps[:-1]),
        f"The run goes on after `{node}`. The edge out of that node must lead to `END`.",
    )


def get_node_names(run: Trace) -> list[str]:
    return [node["name"] for node in run.data["graph"]["nodes"]]


def check_node_names(run: Trace, required_names: Iterable[str]) -> Wrong | None:
    """Distinguish a misnamed node from an edge or router that skips it."""
    for name in required_names:
        if name not in get_node_names(run):
            return Wrong(
                f"This run needs a node named `{name}`, and your graph has none. A node's name "
                "is the text in quotes in `graph.node(...)`."
            )
    return None


def is_paused(run: Trace) -> bool:
    return run.ending["kind"] == "paused"


def matches_text(value: object, expected: str) -> bool:
    """Compare without regard to case, surrounding whitespace or final punctuation."""
    return str(value).strip().rstrip(".!").lower() == expected.rstrip(".!").lower()
