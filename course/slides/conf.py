"""Sphinx's settings for the decks. docs/slides.md says how to write one."""

import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
sys.path[:0] = [str(HERE / "_ext"), str(ROOT / "book" / "_ext"), str(ROOT)]

project = "From Gaussians to Neural Processes"
language = "en"
extensions = ["myst_parser", "sphinx_revealjs", "lecture", "quoting"]
extensions += ["live_figures", "offline", "punctuation"]  # the book's
templates_path = ["_templates"]
pygments_style = "xcode"
html_favicon = str(ROOT / "book" / "_assets" / "favicon.svg")
html_copy_source = False

myst_enable_extensions = ["colon_fence", "dollarmath"]
mathjax3_config = {
    "chtml": {"matchFontHeight": False},  # a hidden slide has no font to measure
    "options": {"enableMenu": False},  # or a clicked formula would take the space bar
}

revealjs_html_theme = "revealjs-simple"
revealjs_static_path = ["_static"]
revealjs_css_files = ["revealjs/dist/theme/fonts/source-sans-pro/source-sans-pro.css"]
revealjs_css_files += ["pygments.css", "slides.css"]
revealjs_script_files = ["slides.js"]
revealjs_script_plugins = [{"name": "RevealNotes", "src": "revealjs/plugin/notes/notes.js"}]
revealjs_notes_from_comments = True
revealjs_use_section_ids = True
revealjs_script_conf = {
    "width": 960,  # a small frame is scaled up further, and the live figures' labels with it
    "height": 540,
    "margin": 0,
    "maxScale": 8,
    "center": False,
    "display": "flex",
    "navigationMode": "linear",
    "transition": "none",
    "backgroundTransition": "none",
    "controlsTutorial": False,
    "hash": True,
    "slideNumber": "c/t",
    "defaultTiming": 120,  # shows the speaker's pacing clock; slides.js sets each slide's share
}
