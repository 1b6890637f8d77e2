"""Gather the built book, slides and PDF in _build/pages: the site to publish. Builds nothing."""

import argparse
import re
import shutil
import sys
from pathlib import Path

from tools import BUILD, COURSE, SITE

PAGES = BUILD / "pages"
# All that is ever taken from _build/course, and its link's text. The assignments stay behind.
PUBLIC = {"slides/index.html": "Lecture slides", "book.pdf": "The book as a PDF"}
END_OF_CONTENTS = re.compile(r'<nav class="[^"]*\bbd-docs-nav\b.*?(?=</div>\s*</nav>)', re.DOTALL)


def add_links(page: Path, site: Path, targets: list[str]) -> bool:
    """Extend the contents in a page's sidebar. False if it has none, as a redirect has not."""
    up = "../" * (len(page.relative_to(site).parts) - 1)
    items = "".join(
        f'<li class="toctree-l1"><a class="reference" href="{up}{name}">{PUBLIC[name]}</a></li>'
        for name in targets
    )
    links = (
        '<p aria-level="2" class="caption" role="heading"><span class="caption-text">'
        f'Other formats</span></p><ul class="nav bd-sidenav">{items}</ul>'
    )
    html, found = END_OF_CONTENTS.subn(lambda nav: nav[0] + links, page.read_text("utf-8"), 1)
    if found:
        page.write_text(html, "utf-8", newline="\n")
    return bool(found)


def assemble(book: Path = SITE, course: Path = COURSE, out: Path = PAGES) -> list[str]:
    """Fill `out` afresh, and return those names of PUBLIC that were there to be taken."""
    if not (book / "index.html").exists():
        raise SystemExit("The book is not built: run `python run.py course slides pdf` first.")
    if out.exists():
        shutil.rmtree(out)
    hidden = shutil.ignore_patterns(".*")
    shutil.copytree(book, out, ignore=hidden)
    present = [name for name in PUBLIC if (course / name).is_file()]
    if present and not sum(add_links(page, out, present) for page in list(out.rglob("*.html"))):
        raise SystemExit("No page has the sidebar that tools/pages.py expects of the theme.")
    for name in present:
        top = Path(name).parts[0]
        if (course / top).is_dir():
            shutil.copytree(course / top, out / top, ignore=hidden)
        else:
            shutil.copy(course / top, out)
    return present


def main() -> int:
    argparse.ArgumentParser(prog="python run.py pages", description=__doc__).parse_args()
    present = assemble()
    for name in PUBLIC:
        print(f"{name}: {'linked' if name in present else 'left out, as it is not built'}")
    print(f"The site is ready to publish. Open {(PAGES / 'index.html').as_uri()}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
