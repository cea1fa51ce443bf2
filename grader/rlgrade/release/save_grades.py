"""A step of `nbgrader autograde`, which a course's nbgrader_config.py names."""

from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import SaveAutoGrades

from rlgrade.author.archive import files_in
from rlgrade.author.notebook import CHECK
from rlgrade.intake.pictures import Pictures
from rlgrade.release.autograde import NO_SCORE
from rlgrade.release.inert import inert_markdown, inert_outputs


class SaveGrades(SaveAutoGrades):  # type: ignore[misc]
    """Leaves a held submission to a person, and makes the student's text safe for formgrader."""

    def preprocess(self, notebook: NotebookNode, resources: Any) -> Any:
        notebook, resources = super().preprocess(notebook, resources)
        # The course may have assignments that are not ours.
        if any(map(_is_check, notebook.cells)):
            pictures = Pictures(files_in(Path(resources["metadata"]["path"])))
            for cell in notebook.cells:
                if cell.cell_type == "code":
                    cell.outputs = list(inert_outputs(cell.outputs))
                else:
                    text = pictures.inlined(cell.source, "", cell.pop("attachments", None))
                    cell.update(cell_type="markdown", source=inert_markdown(text))
        return notebook, resources

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        values = [each.get("data", {}).get("text/plain") for each in cell.get("outputs", ())]
        if not (_is_check(cell) and str(NO_SCORE) in values):
            return super().preprocess_cell(cell, resources, index)
        del cell.outputs[values.index(str(NO_SCORE))]
        name = cell.metadata.nbgrader.grade_id
        grade = self.gradebook.find_grade(
            name, self.notebook_id, self.assignment_id, self.student_id
        )
        grade.auto_score, grade.needs_manual_grade = None, grade.manual_score is None
        self.gradebook.db.commit()
        return cell, resources


def _is_check(cell: NotebookNode) -> bool:
    name = cell.metadata.get("nbgrader", {}).get("grade_id", "")
    return name.startswith(CHECK) and "autograde.score(" in cell.source
