"""A student's LaTeX as MathML, which browsers draw with no script or font download."""

import html
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

MAX_FORMULA_LENGTH = 2000

# Others, such as href and style, could load something or cover the page.
_ALLOWED_ATTRIBUTES = frozenset(
    {"display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent"}
    | {"linethickness", "columnalign", "movablelimits"}
)


def render_formula(latex: str, is_block: bool) -> str:
    """A formula that cannot be converted is shown as its source."""
    source = Markup("<code>{}</code>").format(latex)
    # A macro can expand without bound.
    if len(latex) > MAX_FORMULA_LENGTH or any(
        word in latex for word in ("\\def", "\\new", "\\renew", "\\Declare")
    ):
        return str(source)
    try:
        return _serialize_element(
            convert_to_element(latex, display="block" if is_block else "inline")
        )
    except Exception:  # the library's errors have no common base class
        return str(source)


def _serialize_element(element: Element) -> str:
    """The library's own serializer leaves markup in \\text{...} unescaped."""
    attributes = "".join(
        f' {name}="{html.escape(value)}"'
        for name, value in element.attrib.items()
        if name in _ALLOWED_ATTRIBUTES
    )
    text = html.escape(html.unescape(element.text or ""))  # symbols are character references
    children = "".join(map(_serialize_element, element))
    return f"<{element.tag}{attributes}>{text}{children}</{element.tag}>"
