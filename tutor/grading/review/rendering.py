"""HTML for a student's answer. Nothing in it can run, or load anything."""

import base64
import re
from collections.abc import Mapping

from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from tutor.grading.review.mathml import render_formula

MAX_FORMATTED_LENGTH = 50_000  # a longer text is shown unformatted, which takes linear time

_MARKDOWN = MarkdownIt("js-default", {"html": False}).disable(["image", "link", "autolink"])
_MARKDOWN.use(
    dollarmath_plugin,
    allow_labels=False,
    allow_space=False,  # with `allow_digits`, this keeps "$5 or $10" as text
    allow_digits=False,
    double_inline=True,
    renderer=lambda latex, options: render_formula(latex, options["display_mode"]),
)
_EXERCISE_MARKER = re.compile(r"<!-- *exercise: *[\w-]+ *-->")
_IMAGE = Markup('<img alt="A plot that the answer drew" src="data:{};base64,{}">')


def render_source(source: str, is_markdown: bool) -> str:
    if len(source) > MAX_FORMATTED_LENGTH:
        return Markup("<pre>{}</pre>").format(source)
    if is_markdown:
        return str(_MARKDOWN.render(_EXERCISE_MARKER.sub("", source)))
    return f"<pre>{highlight(source, PythonLexer(), HtmlFormatter(nowrap=True))}</pre>" * bool(
        source
    )


def render_output(bundle: Mapping[str, str]) -> str:
    for mime_type in ("image/png", "image/jpeg"):
        if mime_type in bundle:
            return _IMAGE.format(mime_type, bundle[mime_type])
    if svg := bundle.get("image/svg+xml"):
        # A browser runs no script of an SVG that is loaded as an image.
        return _IMAGE.format("image/svg+xml", base64.b64encode(svg.encode()).decode())
    return Markup("<pre>{}</pre>").format(bundle.get("text/plain", ""))
