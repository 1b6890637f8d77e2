"""Build the lecture decks in course/slides. They quote the book, so its notebooks must have run."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools import ROOT, notebooks

SOURCE = ROOT / "course" / "slides"
# Sphinx's own records, and the parts of reveal.js that no deck loads.
UNUSED = shutil.ignore_patterns(
    *(".buildinfo", "objects.inv", "*.map", "*.esm.js", "*.eot", "*.ttf", "*.scss", "css"),
    *("highlight", "markdown", "math", "search", "zoom", "league-gothic"),
)


def build(out: Path, source: Path = SOURCE) -> bool:
    """Replace `out` by the decks and their index. On any warning, print it and leave `out` be."""
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run(
            [sys.executable, "-m", "sphinx", "-M", "revealjs", str(source), folder]
            + ["-c", str(SOURCE), "--quiet", "--nitpicky"],
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {"PYTHONUTF8": "1"},
        )
        messages = notebooks.colourless(result.stderr).replace(f"{ROOT}{os.sep}", "").strip()
        if result.returncode or messages:
            print(f"{messages}\nThe slides were not built.")
            return False
        if out.exists():
            shutil.rmtree(out)
        shutil.copytree(Path(folder, "revealjs"), out, ignore=UNUSED)
    return True
