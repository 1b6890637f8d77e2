"""File downloaded submissions where nbgrader looks for them, under the right name.

DOWNLOADS holds, for each student, a notebook or a folder with one notebook somewhere in it. The
name of that file or folder is the student's ID. Nothing is moved, deleted or overwritten.
"""

import argparse
import filecmp
import json
import re
import shutil
import sys
from pathlib import Path

COURSE = Path(__file__).resolve().parent


def marked_cells(path: Path) -> set[str]:
    """The IDs of the notebook's answers and tests."""
    try:
        cells = json.loads(path.read_text("utf-8"))["cells"]
        tags = [cell["metadata"].get("nbgrader", {}) for cell in cells]
        return {tag["grade_id"] for tag in tags if tag.get("grade") or tag.get("solution")}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ValueError("it is not a notebook. Ask for the .ipynb file") from None


def student_id(entry: Path, pattern: re.Pattern[str]) -> str:
    found = pattern.search(entry.name if entry.is_dir() else entry.stem)
    student = re.sub(r"[^\w.-]+", "_", found[0] if found else "").strip("_.-")
    if not student:
        raise ValueError("its name holds no student ID. Rename it, or change --id")
    return student


def collect(entry: Path, assignment: str, pattern: re.Pattern[str]) -> str:
    """File one student's work, and say what was done. Raises ValueError if it cannot be filed."""
    student, notebook = student_id(entry, pattern), entry
    if entry.is_dir():
        found = [p for p in entry.rglob("[!.]*.ipynb") if p.parent.name != ".ipynb_checkpoints"]
        if len(found) != 1:
            raise ValueError(f"it holds {len(found)} notebooks. Leave exactly one")
        notebook = found[0]
    name = Path(assignment, f"{assignment}.ipynb")
    wanted = marked_cells(COURSE / "source" / name)
    missing = wanted - marked_cells(notebook)
    if len(missing) > len(wanted) / 3:
        raise ValueError(
            f"it lacks too many of the cells of {assignment}. Ask for the right notebook"
        )
    target = COURSE / "submitted" / student / name
    if target.exists() and not filecmp.cmp(notebook, target, shallow=False):
        raise ValueError(f"{target} is already there, and differs. To replace it, delete it first")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(notebook, target)
    note = f"; it lacks {', '.join(sorted(missing))}, so look at it by hand" if missing else ""
    return f"filed as {student}{note}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    assignments = sorted(path.name for path in (COURSE / "source").iterdir() if path.is_dir())
    parser.add_argument("assignment", choices=assignments)
    parser.add_argument("downloads", metavar="DOWNLOADS", type=Path)
    parser.add_argument(
        "--id", default=".+", metavar="REGEX", help="the part of a name that is the student's ID"
    )
    options = parser.parse_args()
    entries = sorted(options.downloads.expanduser().glob("[!.]*"))
    if not entries:
        parser.error(f"{options.downloads} is not a folder with files in it. Unzip the download.")
    try:
        pattern = re.compile(options.id)
    except re.error as error:
        parser.error(f"--id is not a regular expression: {error}")
    refused = 0
    for entry in entries:
        try:
            print(f"{entry.name}: {collect(entry, options.assignment, pattern)}.")
        except ValueError as error:
            print(f"{entry.name}: NOT FILED, as {error}.")
            refused += 1
    print(f"{len(entries) - refused} filed, {refused} not filed.")
    return int(bool(refused))


if __name__ == "__main__":
    sys.exit(main())
