"""The JSON that the player's script reads: the `Payload` type of client/trace.ts."""

import json
from typing import Any

from tutor.trace.format import VERSION, NestedRun, PromptData, TraceData
from tutor.view.diagram.model import DiagramNode, format_name
from tutor.view.diagram.svg import render_svg
from tutor.view.player.frames import MAX_BYTES, FrameSequence
from tutor.view.table import TRUNCATION_REMARK, describe_outcome
from tutor.view.values import limit_text, limit_value

MAX_NOTICES = 50
MAX_NESTED_RUNS = 200
MAX_NESTED_DIAGRAMS = 20


class PlayerPayload:
    def __init__(self, data: TraceData) -> None:
        self._data = data
        self._nested_run_count = 0
        self._diagram_indexes: dict[str, int] = {}  # by SVG source, for the nested runs
        self.sequence = FrameSequence(data, self._convert_nested_run)

    def serialize(self, options: dict[str, Any]) -> str:
        payload = {
            "trace": _convert_trace(self._data, self.sequence),
            "options": options,
            "prompts": _convert_prompts(self._data.get("prompts", [])),
            "diagrams": list(self._diagram_indexes),
        }
        # Without "<", nothing in it can close the script element.
        text = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
        return text.replace("<", "\\u003c")

    def _convert_nested_run(self, run: NestedRun) -> dict[str, Any]:
        converted: dict[str, Any] = {"toolCall": run["tool_call"]} if "tool_call" in run else {}
        self._nested_run_count += 1
        if (
            self._nested_run_count > MAX_NESTED_RUNS
            or len(self._diagram_indexes) >= MAX_NESTED_DIAGRAMS
        ):
            return converted
        data: TraceData = {
            "version": VERSION,
            "graph": run["graph"],
            "state_type": run["state_type"],
            "input": run["input"],
            "entry": run["entry"],
            "steps": run["steps"],
            "edits": run.get("edits", []),
            "unknown": run.get("unknown", []),
            "ending": run["ending"],
            "limit": None,
            "notices": [],
        }
        sequence = FrameSequence(data, self._convert_nested_run)
        svg = render_svg(sequence.diagram)
        converted["player"] = {
            "diagram": self._diagram_indexes.setdefault(svg, len(self._diagram_indexes)),
            "description": sequence.diagram.describe_edges(),
            "trace": _convert_trace(data, sequence),
        }
        return converted


def _convert_trace(data: TraceData, sequence: FrameSequence) -> dict[str, Any]:
    diagram, ending, outcome = sequence.diagram, data["ending"], describe_outcome(data)
    converted_ending: dict[str, Any] = {
        "kind": ending["kind"],
        "outcome": outcome,
        "error": limit_text(ending.get("error", "")),
        "message": limit_text(ending.get("message", "")),
        "next": [
            diagram.resolve_node(None, name) for name in dict.fromkeys(ending.get("next", []))
        ],
    }
    if "node" in ending:
        converted_ending["node"] = diagram.resolve_node(None, ending["node"])
    if ending.get("question") is not None:
        converted_ending["question"] = limit_value(ending["question"])
    omissions = sequence.omissions + [TRUNCATION_REMARK] * data.get("truncated", False)
    return {
        "nodes": [_convert_node(node) for node in diagram.nodes],
        "edges": [
            {"source": edge.source, "target": edge.target, "kind": edge.kind}
            for edge in diagram.edges
        ],
        "stateType": format_name(data["state_type"]),
        "input": sequence.input,
        "stepLimit": data["limit"],
        "stepCount": len(data["steps"]),
        "frames": sequence.frames,
        "truncated": sequence.is_truncated,
        "ending": converted_ending,
        "notices": limit_value(data["notices"][:MAX_NOTICES]),
        "omissions": omissions + [f"The full run: {outcome}"] * sequence.is_truncated,
    }


def _convert_node(node: DiagramNode) -> dict[str, Any]:
    converted = {
        "name": format_name(node.spec["name"]),
        "label": node.label,
        "kind": node.kind,
        "group": node.group,
        "defer": node.spec.get("defer"),
        "maxCount": node.spec.get("max_count"),
        "source": limit_text(node.spec.get("source", "")) or None,
        "routerSource": limit_text(node.spec.get("router_source", "")) or None,
    }
    return {key: value for key, value in converted.items() if value is not None}


def _convert_prompts(prompts: list[PromptData]) -> list[PromptData]:
    """Return the prompts that fit in MAX_BYTES. They stay differences, which the script decodes."""
    converted, remaining_bytes = [], MAX_BYTES
    for prompt in prompts:
        limited = prompt.copy()
        limited["parts"] = [limit_value(part) for part in prompt["parts"]]
        remaining_bytes -= len(json.dumps(limited))
        if remaining_bytes < 0:
            break
        converted.append(limited)
    return converted
