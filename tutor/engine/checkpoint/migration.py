"""Converting a version 1 record, which holds a whole checkpoint, to a version 2 document."""

from typing import Any

from tutor.engine.graph.handles import END, START


def migrate_version_1(record: dict[str, Any]) -> dict[str, Any]:
    run = _migrate_run_state(record["at"])
    return {
        "status": record["status"],
        "starts_run": record["begins"],
        "starts_fork": False,
        "run": run,
    }


def _migrate_run_state(old: dict[str, Any]) -> dict[str, Any]:
    routed_nodes, *pre_routing = old["crossroads"] or [[]]
    document = {
        "step": old["step"],
        "loop_counts": old["counts"],
        "needs_routing": bool(old["ran"]),
        "last_edges": None,  # not stored
        "acknowledged": old["cleared"],
        "last_tasks": [name for name in old["ran"] or routed_nodes if name != START],
        "pending": old["pending"],
        "pre_routing": pre_routing or None,
        "state": old["state"],
    }
    if edges := old["chosen"]:
        document["planned_route"] = [edges, [target for _, target in edges if target != END]]
    if partial := old["unfinished"]:
        document["partial_step"] = {
            "results": partial["results"],
            "changes": partial["changes"],
            "operations": {},
            "question": partial["question"],
            "subgraphs": {name: _migrate_run_state(run) for name, run in partial["inner"].items()},
        }
    return document
