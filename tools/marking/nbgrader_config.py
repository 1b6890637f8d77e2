"""nbgrader's settings for this course. The folder may be moved or copied as a whole.

Nothing here uses nbgrader's exchange, which does not run on Windows: collect.py files submissions.
"""

import csv
from pathlib import Path
from typing import Any

from nbconvert.preprocessors import CSSHTMLHeaderPreprocessor
from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader import preprocessors, utils
from nbgrader.converters import Autograde
from nbgrader.plugins import ExportPlugin


def is_test(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and utils.is_grade(cell) and not utils.is_solution(cell)


class PassUnlessRaised(preprocessors.NbGraderPreprocessor):
    """A test earns all its marks if it runs and raises nothing, and otherwise none.

    Left to itself, nbgrader gives nothing for a warning or a progress bar, takes a number at the
    end of the cell for the mark, and gives full marks for a cell that was never run.
    """

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> tuple[Any, Any]:
        if is_test(cell):
            cell.outputs = [output for output in cell.outputs if output.output_type == "error"]
            if cell.execution_count is None and not cell.outputs:
                why = "This test was not run."
                cell.outputs = [new_output("error", ename="Skipped", evalue=why, traceback=[why])]
        return cell, resources


class HideTracebacks(preprocessors.NbGraderPreprocessor):
    """A failed test's traceback quotes the hidden test. Keep the first line of its message."""

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> tuple[Any, Any]:
        for error in cell.outputs if is_test(cell) else []:
            error.evalue = error.evalue.partition("\n")[0]
            error.traceback = [f"{error.ename}: {error.evalue}"]
        return cell, resources


def restore_name(assignment: str, student: str, notebooks: list[str]) -> None:
    """nbgrader passes over a renamed notebook, so give a lone one its assignment's name."""
    if len(notebooks) == 1:
        path = Path(notebooks[0])
        notebooks[0] = str(path.rename(path.with_name(f"{path.parent.name}.ipynb")))


class ExportMarks(ExportPlugin):
    """One row for each submission. `unmarked` counts the answers that still await a marker."""

    def export(self, gradebook: Any) -> None:
        rows = [["assignment", "student", "code", "written", "total", "out_of", "unmarked"]]
        for assignment in gradebook.assignments:
            if self.assignment and assignment.name not in self.assignment:
                continue
            for work in sorted(assignment.submissions, key=lambda work: work.student_id):
                if self.student and work.student_id not in self.student:
                    continue
                student = work.student_id
                if student.startswith(("=", "+", "-", "@")):  # a spreadsheet would run it
                    student = f"'{student}"
                total = max(0.0, work.score - (work.late_submission_penalty or 0))
                marks = work.code_score, work.score - work.code_score, total, work.max_score
                unmarked = sum(g.needs_manual_grade for n in work.notebooks for g in n.grades)
                rows.append([assignment.name, student, *(f"{m:g}" for m in marks), str(unmarked)])
        path = Path(self.to or "marks.csv")
        with path.open("w", encoding="utf-8-sig", newline="") as file:  # the BOM is for Excel
            csv.writer(file).writerows(rows)
        self.log.info("Wrote %s", path.resolve())
        if waiting := sum(row[-1] != "0" for row in rows[1:]):
            self.log.warning("%d submissions have unmarked answers, which count as 0.", waiting)


c = get_config()  # type: ignore[name-defined]  # noqa: F821

c.CourseDirectory.root = str(Path(__file__).resolve().parent)
c.Execute.timeout = 600  # seconds for one cell
c.Execute.startup_timeout = 300

steps = list(Autograde.autograde_preprocessors.default())
steps.insert(steps.index(preprocessors.Execute) + 1, PassUnlessRaised)
c.Autograde.autograde_preprocessors = steps
c.Autograde.pre_convert_hook = restore_name

c.GenerateFeedback.preprocessors = [
    preprocessors.GetGrades,
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
    HideTracebacks,
    CSSHTMLHeaderPreprocessor,
]
c.ExportApp.plugin_class = ExportMarks
