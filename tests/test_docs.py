"""The ```python blocks of each page run in order, and its links and anchors resolve."""

import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
}
EXAMPLES = {
    page: re.findall(r"^```python\n(.*?)^```", text, re.S | re.M) for page, text in PAGES.items()
}


@pytest.mark.kernel
@pytest.mark.parametrize("page", [p for p in PAGES if EXAMPLES[p]], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(EXAMPLES[page]), encoding="utf-8")
    process = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (process.returncode, process.stderr) == (0, "")


def parse_markdown(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def list_anchors(page):
    """Return the anchor that GitHub generates for each heading."""
    return [
        re.sub(r"[^\w -]", "", title.content.lower()).replace(" ", "-")
        for opening, title in pairwise(parse_markdown(page))
        if opening.type == "heading_open"
    ]


def find_broken_links(page):
    """Yield each relative link or image of `page` whose file or anchor does not exist."""
    for block in parse_markdown(page):
        for token in block.children or []:
            link = token.attrGet("href") or token.attrGet("src")
            if not link or (url := urlsplit(link)).scheme:
                continue
            target = page.parent / url.path if url.path else page
            if not target.exists() or (url.fragment and url.fragment not in list_anchors(target)):
                yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    assert list(find_broken_links(page)) == []


def test_broken_links_are_found_outside_code_only(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# With `--out`\n\n```sh\n# comment\n```\n\n`![a](code.png)` [b](#with---out)\n"
        "[c](#comment) [d](page.md#missing) ![e](missing.png) [f](https://example.com/#f)\n"
    )
    assert list(find_broken_links(page)) == ["#comment", "page.md#missing", "missing.png"]


def test_the_readme_lists_every_page():
    readme = PAGES[ROOT / "README.md"]
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme
    ] == []
