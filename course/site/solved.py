"""A solved lab as one page, with the outputs of the corpus in use."""

import nbformat
from nbconvert import HTMLExporter

from course.authoring.kernel import STEADY, execute
from course.authoring.notebooks import SOLUTION_MARK, Master, text_of
from course.folder import Course
from course.reader.outline import replace_regions


def solved_page(course: Course, lab: str) -> str:
    master = Master(course, lab)
    # The graders are not run, so the page shows what the class will see and nothing of the sealed test.
    for cell in master.notebook["cells"]:
        text = SOLUTION_MARK.sub("", replace_regions(text_of(cell), "HIDDEN TESTS")).rstrip()
        text = text.replace("=== BEGIN MARK SCHEME ===", "**Marking guide**\n")
        cell["source"] = text.replace("=== END MARK SCHEME ===", "")
    solved = master.notebook | {"cells": execute(master, master.placed(master.notebook), STEADY)}
    exporter = HTMLExporter(exclude_output_prompt=True)
    return exporter.from_notebook_node(nbformat.from_dict(solved), {"metadata": {"name": lab}})[0]
