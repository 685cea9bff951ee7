"""The results table as HTML. Its script opens a run in the player, with no kernel or network."""

import json
import zlib
from base64 import b64encode
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from tutor._core.redaction import redact_secrets
from tutor.evaluation.scoring import ScoredRun
from tutor.evaluation.summary import describe_runs, format_pass_count, group_runs, list_reasons
from tutor.view.assets import read_bundle
from tutor.view.markup import NO_MATH, add_element, format_count, sanitize_text, to_html
from tutor.view.player import assets_html, player_html

MAX_COMPRESSED_BYTES = 1_500_000  # what the players add to a notebook, before base64
MAX_UNCOMPRESSED_BYTES = 30_000_000  # what a browser holds after the first click
HEADINGS = "Example", "Passed", "Runs", "Why runs failed"
CELL_STYLE = "text-align:left;vertical-align:baseline"  # inline, as Jupyter may strip a style sheet


def render_results_html(runs: Sequence[ScoredRun]) -> str:
    archive, line_numbers = _compress_players(runs)
    root = Element("div", {"class": f"tutor-evaluation {NO_MATH}"})
    add_element(root, "style", read_bundle("evaluation/table.bundle.css"))
    add_element(add_element(root, "p"), "strong", describe_runs(runs))
    table = add_element(add_element(root, "div", class_="rows"), "table")
    heading_row = add_element(add_element(table, "thead"), "tr")
    for heading in HEADINGS:
        add_element(heading_row, "th", heading, style=CELL_STYLE)
    body = add_element(table, "tbody")
    for name, group in group_runs(runs).items():
        row = add_element(body, "tr")
        add_element(row, "td", redact_secrets(name), style=CELL_STYLE)
        add_element(row, "td", format_pass_count(group), style=f"{CELL_STYLE};white-space:nowrap")
        buttons = add_element(row, "td", style=CELL_STYLE)
        for number, run in enumerate(group, 1):
            add_element(
                buttons,
                "button",
                "✓" if run.passed else "✗",
                type="button",
                disabled="",  # until the script runs
                class_="passed" if run.passed else "failed",
                aria_label=f"Run {number} {'passed' if run.passed else 'failed'}",
                data_line=line_numbers.get(id(run)),
            )
        reasons = add_element(row, "td", style=f"{CELL_STYLE};white-space:pre-wrap")
        for reason in list_reasons(group):
            add_element(reasons, "div", reason)
    if omitted_count := sum(run.trace is not None for run in runs) - len(line_numbers):
        note = (
            f"To keep this table small, {format_count(omitted_count, 'run')} cannot be opened "
            "here. Use tutor.play(results.runs[index].trace)."
        )
        add_element(root, "p", note)
    add_element(root, "p", class_="caption", role="status")
    add_element(root, "div", class_="selected-run")
    add_element(root, "script", b64encode(archive).decode(), type="application/gzip")
    add_element(root, "script", f"(()=>{{{read_bundle('evaluation/table.bundle.js')}}})();")
    return to_html(root)


def _compress_players(runs: Sequence[ScoredRun]) -> tuple[bytes, dict[int, int]]:
    """Return gzipped JSON lines, and the line number of each included run by its `id`.

    Line 0 is the player's script. Failed runs come first, as the size limits may omit the rest.
    """
    compressor = zlib.compressobj(wbits=31)  # 31 selects the gzip format
    archive = bytearray(compressor.compress(json.dumps({"html": assets_html()}).encode()))
    line_numbers: dict[int, int] = {}
    uncompressed_size = 0
    for run in sorted(runs, key=lambda run: run.passed):
        if len(archive) > MAX_COMPRESSED_BYTES or uncompressed_size > MAX_UNCOMPRESSED_BYTES:
            break
        if run.trace is not None:
            entry = {
                "html": player_html(run.trace, autoplay=False, assets=False),
                "reasons": [*map(sanitize_text, run.reasons)],
            }
            line = f"\n{json.dumps(entry)}".encode()
            archive += compressor.compress(line)
            uncompressed_size += len(line)
            line_numbers[id(run)] = len(line_numbers) + 1
    return bytes(archive) + compressor.flush(), line_numbers
