"""Counts and reasons for groups of runs, and the results table as text."""

from collections import Counter
from collections.abc import Sequence

from tutor.evaluation.scoring import ScoredRun
from tutor.view.markup import format_count, truncate_text

MAX_TEXT_ROWS = 30
MAX_REASONS = 3  # for each example
MAX_REASON_LENGTH = 400


def group_runs(runs: Sequence[ScoredRun]) -> dict[str, list[ScoredRun]]:
    """Return the runs by the name of their example."""
    groups: dict[str, list[ScoredRun]] = {}
    for run in runs:
        groups.setdefault(run.example.name, []).append(run)
    return groups


def compute_pass_rate(runs: Sequence[ScoredRun]) -> float:
    return sum(run.passed for run in runs) / len(runs)


def format_pass_count(runs: Sequence[ScoredRun]) -> str:
    pass_count = sum(run.passed for run in runs)
    percent = 100 * pass_count // len(runs)  # rounded down, so that 100% means every run
    return f"{pass_count:,} of {len(runs):,} ({percent}%)"


def describe_runs(runs: Sequence[ScoredRun]) -> str:
    sentences = [f"Runs passed: {format_pass_count(runs)}."]
    if error_count := sum(bool(run.error) for run in runs):
        sentences.append(f"{format_count(error_count, 'run')} did not end as expected.")
    if error_count := sum(any(s.status == "error" for s in run.scores) for run in runs):
        sentences.append(f"A scorer gave no verdict on {format_count(error_count, 'run')}.")
    return " ".join(sentences)


def list_reasons(runs: Sequence[ScoredRun]) -> list[str]:
    """Return the most frequent reasons, in an order that does not depend on that of the runs."""
    counts = Counter(reason for run in runs for reason in run.reasons)
    reasons = sorted(counts, key=lambda reason: (-counts[reason], reason))
    lines = [
        f"{format_count(counts[reason], 'run')}: {truncate_text(reason, MAX_REASON_LENGTH)}"
        for reason in reasons[:MAX_REASONS]
    ]
    if omitted := reasons[MAX_REASONS:]:
        lines.append(f"… and {format_count(len(omitted), 'other reason')}")
    return lines


def format_examples(groups: Sequence[Sequence[ScoredRun]]) -> str:
    """Return the examples with the lowest pass rates first, each with its reasons."""
    lines = []
    for runs in sorted(groups, key=compute_pass_rate)[:MAX_TEXT_ROWS]:
        lines.append(f"  {runs[0].example.name}: {format_pass_count(runs)}")
        lines += [f"    {reason}".replace("\n", "\n      ") for reason in list_reasons(runs)]
    if omitted := groups[MAX_TEXT_ROWS:]:
        lines.append(f"  … and {format_count(len(omitted), 'other example')}")
    return "\n".join(lines)
