"""Embeds a lesson's images in its notebook, so that they show wherever the notebook is opened."""

import base64
import hashlib
import mimetypes
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from tutor.course.errors import CourseError

# Code comes first, so that image syntax inside it is skipped.
_CODE_OR_IMAGE = re.compile(
    r"(?P<ticks>`+).*?(?P=ticks)"
    r"|(?P<prefix>!\[[^\]]*\]\(\s*|<img\b[^>]*?\bsrc=)(?P<url><[^>]+>|\"[^\"]+\"|'[^']+'|[^\s)>]+)",
    re.S,
)


def embed_images(source: str, directory: Path) -> tuple[str, dict[str, Any]]:
    """Return the Markdown `source` with local images embedded, and the cell's attachments."""
    attachments = {}

    def replace_url(match: re.Match[str]) -> str:
        url = (match["url"] or "").strip("<>\"'")
        if not url or re.match(r"\w+:|//", url):
            return match[0]
        path = (directory / unquote(url)).resolve()
        media_type = mimetypes.guess_file_type(path)[0] or ""
        if not (path.is_file() and path.is_relative_to(directory.resolve())):
            raise CourseError(f"The image {url!r} is not in {directory}. Put it there.")
        if not media_type.startswith("image/"):
            raise CourseError(f"{url!r} is not an image. Use a PNG, JPEG, GIF or SVG file.")
        data = base64.b64encode(path.read_bytes()).decode()
        if media_type == "image/svg+xml":  # JupyterLab shows only raster attachments
            element_url = f"data:{media_type};base64,{data}"
        else:
            name = hashlib.sha256(data.encode()).hexdigest()[:12] + path.suffix
            attachments[name], element_url = {media_type: data}, f"attachment:{name}"
        return match["prefix"] + (f'"{element_url}"' if match[0][0] == "<" else element_url)

    return _CODE_OR_IMAGE.sub(replace_url, source), attachments
