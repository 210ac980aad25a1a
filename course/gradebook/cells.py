"""nbgrader's record of a lab's cells: what generate_assignment saves, but free to change after collection."""

import hashlib
import json
from typing import Any

from course.gradebook.database import Database
from course.reader.outline import STUBS, replace_regions

# By what a cell's metadata says that it is: nbgrader's type for it, and that type's table.
ROLES = {
    "grade": ("GradeCell", "grade_cells"),
    "task": ("TaskCell", "task_cells"),
    "solution": ("SolutionCell", "solution_cells"),
}


def sync_cells(database: Database, lab: str) -> None:
    """A cell that has left source/ takes its scores and comments with it."""
    course, kept = database.course, set[str]()
    lab_id = database.lab_id(lab) or database.put("assignment", {"name": lab}, course_id="held_out")
    for path in course.notebooks(lab):
        source = json.loads(path.read_bytes())
        kernel = json.dumps(source["metadata"].get("kernelspec", {}))
        notebook = database.put("notebook", {"name": path.stem, "assignment_id": lab_id}, kernelspec=kernel)
        # nbgrader's own Execute needs a lab's generated hidden regions.
        for cell in source["cells"] if course.is_assignment(lab) else course.read(lab).cells:
            if cell["metadata"].get("nbgrader", {}).get("grade_id"):
                kept.update(_put_cell(database, notebook, cell))
    of_lab = "WHERE notebook_id IN (SELECT id FROM notebook WHERE assignment_id = ?1)"
    stored = f"SELECT id FROM base_cell {of_lab} UNION SELECT id FROM source_cell {of_lab}"
    for gone in {found for (found,) in database.run(stored, lab_id)} - kept:
        for table in ("grade", "comment"):
            database.run(f"DELETE FROM {table} WHERE cell_id = ?", gone)
        for table in ("grade_cells", "task_cells", "solution_cells", "base_cell", "source_cell"):
            database.run(f"DELETE FROM {table} WHERE id = ?", gone)


def _put_cell(database: Database, notebook: str, cell: dict[str, Any]) -> list[str]:
    """Gives its ids: it has one for each of its roles, and one for its source."""
    marks, text, kind = cell["metadata"]["nbgrader"], "".join(cell["source"]), cell["cell_type"]
    keys, points = {"name": marks["grade_id"], "notebook_id": notebook}, float(marks.get("points", 0))
    ids = []
    for role in filter(marks.get, ROLES):
        cell_type, table = ROLES[role]
        ids.append(database.put("base_cell", keys | {"type": cell_type}))
        columns = {} if role == "solution" else {"max_score": points, "cell_type": kind}
        database.put(table, {"id": ids[-1]}, **columns)
    is_graded, is_solution = bool(marks.get("grade")), bool(marks.get("solution"))
    is_locked = not is_solution and (is_graded or bool(marks.get("locked")))
    if is_solution:
        text = replace_regions(text, "SOLUTION", STUBS["answer" if kind == "code" else "written"])
    if ids or is_locked:
        summed = f"{text}{kind}{is_graded}{is_solution}{is_locked}{keys['name']}{points if is_graded else ''}"
        checksum = hashlib.md5(summed.encode(), usedforsecurity=False).hexdigest()  # As nbgrader's.
        columns = {"cell_type": kind, "locked": is_locked, "source": text, "checksum": checksum}
        ids.append(database.put("source_cell", keys, **columns))
    return ids
