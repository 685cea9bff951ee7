"""A visit as the player's `Visit` type in client/trace.ts. Absent values are omitted."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

from tutor._core.redaction import redact_secrets
from tutor.trace.format import Report, Visit
from tutor.view.steps import get_displayed_send, is_plain_visit
from tutor.view.usage import TokenUsage, sum_usage
from tutor.view.values import limit_text, limit_value, summarize_call, summarize_value

MAX_REPORTS = 20
MAX_CALL_SUMMARY_LENGTH = 32
MAX_LOOP_COUNT = 10**9


def convert_visit(visit: Visit, *, is_parallel: bool, is_expanded: bool) -> dict[str, Any]:
    """`is_expanded` means that the visit's subgraph has frames of its own."""
    unknown = visit.get("unknown", [])
    converted: dict[str, Any] = {}
    if unknown:
        converted["unknown"] = unknown
    if "time" not in unknown:
        if is_parallel:
            converted["start"] = _round_seconds(visit["start"])
        if "end" in visit:
            converted["duration"] = _round_seconds(visit["end"] - visit["start"])
    if is_plain_visit(visit):
        return converted
    converted |= _convert_values(visit, "error", "cached")
    converted |= _convert_reports(visit.get("reports", []))
    if "count" in visit:
        converted["count"] = min(max(visit["count"], 0), MAX_LOOP_COUNT)
    if send := get_displayed_send(visit):
        payload = limit_value(send["payload"])
        converted["send"] = send | {"payload": payload, "summary": summarize_value(payload)}
    if is_expanded:
        visit = visit.copy()
        visit.pop("inner", None)
    if (usage := sum_usage([visit])) != TokenUsage():
        converted["usage"] = _convert_usage(usage)
    return converted | _convert_operations(visit)


def _convert_operations(visit: Visit) -> dict[str, Any]:
    operations = {
        "retries": [_convert_values(attempt, "error") for attempt in visit.get("retries", ())],
        "modelCalls": [
            _convert_values(call, "response", "error")
            | {
                "prompt": call["prompt"],
                "duration": _round_seconds(call["duration"]),
                "usage": _convert_usage(TokenUsage().add_call(call)),
            }
            for call in visit.get("model_calls", ())
        ],
        "toolCalls": [
            _convert_values(call, "name", "arguments", "result", "error")
            | {
                "duration": _round_seconds(call["duration"]),
                "summary": summarize_call(
                    call["name"], limit_value(call["arguments"]), MAX_CALL_SUMMARY_LENGTH
                ),
            }
            for call in visit.get("tool_calls", ())
        ],
        "storeOperations": [
            _convert_values(operation, "operation", "namespace", "key", "query", "value")
            for operation in visit.get("store_operations", ())
        ],
    }
    return {key: items for key, items in operations.items() if items}


def _convert_usage(usage: TokenUsage) -> dict[str, int]:
    return {
        "callCount": usage.call_count,
        "inputTokens": usage.input_tokens,
        "outputTokens": usage.output_tokens,
        "isPartial": usage.is_partial,
    }


def _convert_reports(reports: list[Report]) -> dict[str, Any]:
    converted: dict[str, Any] = {}
    chunks = [report["value"] for report in reports if report["kind"] == "text"]
    if text := "".join(chunk for chunk in chunks if isinstance(chunk, str)):
        converted["text"] = limit_text(redact_secrets(text))  # a secret can span several chunks
    if progress := [report["value"] for report in reports if report["kind"] == "progress"]:
        omitted_count = len(progress) - MAX_REPORTS
        note = [f"({omitted_count:,} earlier reports omitted)"] * (omitted_count > 0)
        converted["progress"] = note + limit_value(progress[-MAX_REPORTS:])
    return converted


def _convert_values(record: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: limit_value(record[key]) for key in keys if key in record}


def _round_seconds(seconds: float) -> float:
    return round(seconds, 5) if isfinite(seconds) else 0
