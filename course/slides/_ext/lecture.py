"""The shape of a lecture: timed parts, their outline, steps, answers and derivations."""

import re
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective

logger = logging.getLogger(__name__)
MINUTES = re.compile(r"\s*\((\d+) min\)$")


class Derivation(SphinxDirective):
    """Lines of `left && right && reason`, aligned in three columns and shown one at a time."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        rows = nodes.container(classes=["derivation"], is_div=True)
        for line in filter(None, self.content):
            cells = [cell.strip() for cell in line.split("&&")]
            if len(cells) != 3:
                raise self.error(f"write each line as `left && right && reason`, not {line!r}")
            row = nodes.paragraph(classes=["fragment"] if len(rows) else [])
            row += nodes.math(text=rf"\displaystyle {cells[0]}")
            row += nodes.math(text=rf"\displaystyle {{}} {cells[1]}")
            row += nodes.inline("", "", *self.state.inline_text(cells[2], self.lineno)[0])
            rows += row
        return [rows]


def mark_fragments(app: Sphinx, doctree: nodes.document) -> None:
    """An answer waits for a click, and so does each block or list item among steps."""
    for box in doctree.findall(nodes.container):
        if "answer" in box["classes"]:
            box["classes"].append("fragment")
        if "steps" in box["classes"]:
            for block in box.children:
                for step in block.children if isinstance(block, nodes.Sequential) else [block]:
                    step["classes"].append("fragment")


def add_outline(app: Sphinx, doctree: nodes.document) -> None:
    """Take "(20 min)" off each part's heading, and list the parts on the title slide."""
    deck = doctree.next_node(nodes.section)
    parts = [node for node in deck.children if isinstance(node, nodes.section)] if deck else []
    outline, start = nodes.bullet_list(classes=["outline"]), 0
    for part in parts:
        title = part[0]
        if not (length := MINUTES.search(title[-1].astext())):
            logger.warning("end a part's heading with its length, as in (20 min)", location=title)
            continue
        title[-1] = nodes.Text(MINUTES.sub("", title[-1].astext()))
        end = start + int(length[1])
        span = f'<p class="minutes" data-minutes="{length[1]}">Minutes {start} to {end}</p>'
        part.insert(1, nodes.raw("", span, format="html"))
        clock = nodes.inline(text=f"{start // 60}:{start % 60:02}")
        link = nodes.reference("", title.astext(), refuri=f"#/{part['ids'][-1]}")
        outline += nodes.list_item("", nodes.paragraph("", "", clock, link))
        start = end
    if parts:
        deck.insert(deck.index(parts[0]), outline)


def plain_index(app: Sphinx, page: str, template: str, context: Any, tree: Any) -> str | None:
    """The list of decks is a page, and not a deck itself."""
    return "contents.html" if page == app.config.root_doc else None


def drop_theme(app: Sphinx, page: str, template: str, context: Any, tree: Any) -> None:
    """slides.css is the whole look. sphinx-revealjs adds a stock theme, as a bare string."""
    context["css_files"][:] = [file for file in context["css_files"] if not isinstance(file, str)]


def setup(app: Sphinx) -> None:
    app.add_directive("derivation", Derivation)
    app.connect("doctree-read", mark_fragments)
    app.connect("doctree-read", add_outline, priority=400)  # before Sphinx collects the headings
    app.connect("html-page-context", plain_index)
    app.connect("html-page-context", drop_theme)
