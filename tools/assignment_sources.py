"""Read a folder of assignments, and refuse one that would leak an answer or could not be marked."""

import re
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.nbgraderformat import MetadataValidator, ValidationError
from nbgrader.nbgraderformat.common import SchemaMismatchError

GUIDE, DATA = "guide.md", "data"
LAYOUT = f"Each assignment needs a folder of its own, with one notebook and a {GUIDE}."
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
# What nbgrader cuts out, the kind of cell that each region belongs in, and the test for that kind.
REGIONS = {
    "SOLUTION": ("an answer cell", utils.is_solution),
    "HIDDEN TESTS": ("a test cell", utils.is_grade),
    "MARK SCHEME": ("a task cell", utils.is_task),
}
# Looser than nbgrader, which would hand out whatever lies between two misspelt markers.
MARKER = re.compile(
    r"^[^\w\n]*((?:begin|end)[ _-]*(?:solution|hidden|mark.?scheme)[\w ]*)", re.I | re.M
)


class AssignmentError(Exception):
    """A fault that the lecturer can mend. The message names the cause and the remedy."""


class Assignment(NamedTuple):
    name: str
    folder: Path
    notebook: NotebookNode
    marks: float


def check_regions(cell: NotebookNode, place: str) -> None:
    markers = [marker.strip() for marker in MARKER.findall(cell.source)]
    for begin, end in zip(markers[::2], [*markers[1::2], None]):
        region = begin.removeprefix("BEGIN ")
        if region not in REGIONS or end != f"END {region}":
            raise AssignmentError(
                f"{place}: the marker {begin!r} is misspelt or has no partner. Write BEGIN and END "
                f"in pairs, in capitals, followed by one of {', '.join(REGIONS)}."
            )
        kind, is_of_kind = REGIONS[region]
        if not is_of_kind(cell):
            raise AssignmentError(
                f"{place} holds {begin}, so make it {kind} in nbgrader's toolbar."
            )


def read_notebook(path: Path) -> NotebookNode:
    """The notebook without its outputs, or any metadata in which an answer could linger."""
    try:
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError):
        raise AssignmentError(f"{path} is not a valid notebook. Save it from JupyterLab.") from None
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    for number, cell in enumerate(notebook.cells, 1):
        check_regions(cell, f"{path}, cell {number}")
        cell.metadata = {k: v for k, v in cell.metadata.items() if k in ("nbgrader", "jupyter")}
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        if utils.is_solution(cell):
            cell.pop("attachments", None)
    try:
        MetadataValidator().validate_nb(notebook)
    except (ValidationError, SchemaMismatchError) as error:
        raise AssignmentError(
            f"{path} has faulty nbgrader metadata: {str(error).splitlines()[0]}. "
            "In nbgrader's toolbar, give each cell a kind and an ID of its own."
        ) from None
    return notebook


def read_assignment(folder: Path) -> Assignment:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", folder.name):
        raise AssignmentError(f"Rename {folder}: a name may hold only letters, digits, - and _.")
    paths = sorted(folder.glob("[!.]*.ipynb"))
    if len(paths) != 1:
        raise AssignmentError(f"{folder} holds {len(paths)} notebooks. {LAYOUT}")
    if not (folder / GUIDE).is_file():
        raise AssignmentError(f"{folder} has no {GUIDE}. {LAYOUT}")
    notebook = read_notebook(paths[0])
    marked = [cell for cell in notebook.cells if utils.is_grade(cell) or utils.is_task(cell)]
    if not marked:
        raise AssignmentError(
            f"{paths[0]} has no cell that carries marks. In nbgrader's toolbar, give points to "
            "its tests and written answers."
        )
    return Assignment(
        folder.name, folder, notebook, sum(c.metadata.nbgrader.points for c in marked)
    )


def read(source: Path) -> list[Assignment]:
    """The assignment in each subfolder of `source`. Hidden ones, such as .git, are left out."""
    if not source.is_dir():
        raise AssignmentError(f"{source} is not a folder. Start from a copy of course/assignments.")
    if (source / GUIDE).exists() and any(source.glob("*.ipynb")):
        raise AssignmentError(f"{source} is one assignment. Name the folder that holds it.")
    folders = sorted(path for path in source.glob("[!.]*") if path.is_dir())
    if not folders:
        raise AssignmentError(f"{source} holds no assignments. {LAYOUT}")
    return [read_assignment(folder) for folder in folders]
