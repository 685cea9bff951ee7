"""The lines of text on nodes and edges, and their sizes in pixels."""

from tutor.view.diagram.model import DiagramNode
from tutor.view.markup import measure_text_width, wrap_text

Size = tuple[float, float]

# For the two monospace font sizes in diagram.entry.css.
CHARACTER_WIDTH, SMALL_CHARACTER_WIDTH = 8.0, 6.7
LINE_HEIGHT, SMALL_LINE_HEIGHT = 17, 14
MAX_LINE_LENGTH, MAX_LINES = 26, 3


def wrap_label(text: str) -> list[str]:
    return wrap_text(text, MAX_LINE_LENGTH, MAX_LINES)


def wrap_optional_label(text: str) -> list[str]:
    return wrap_label(text) if text else []


def wrap_notes(node: DiagramNode) -> list[str]:
    return wrap_optional_label(node.subtitle) + wrap_optional_label(node.note)


def format_group_title(node: DiagramNode) -> str:
    return wrap_label(node.label)[0] + " (waits)" * node.spec.get("defer", False)


def measure_edge_label(lines: list[str]) -> Size:
    width = max(map(measure_text_width, lines)) * SMALL_CHARACTER_WIDTH
    return width + 16, SMALL_LINE_HEIGHT * len(lines) + 5


def measure_node(node: DiagramNode) -> Size:
    if node.kind in ("start", "end"):
        return (66, 26) if node.group is None else (14, 14)
    label, notes = wrap_label(node.label), wrap_notes(node)
    widths = [measure_text_width(line) * CHARACTER_WIDTH for line in label]
    widths += [measure_text_width(line) * SMALL_CHARACTER_WIDTH for line in notes]
    height = LINE_HEIGHT * len(label) + SMALL_LINE_HEIGHT * len(notes)
    return max(96, max(widths) + 32), height + 21
