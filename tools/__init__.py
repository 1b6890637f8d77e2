"""What run.py calls inside .venv: one module for each command, and the pieces they share."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BOOK = ROOT / "book"
BUILD = ROOT / "_build"
SITE = BUILD / "html"
COURSE = BUILD / "course"
