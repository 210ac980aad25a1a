"""One self-contained page for each student: their code, their points and what to do next."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from course.files import as_bytes, staged, write_whole
from course.folder import Course
from course.gradebook.autograded import receipts
from course.gradebook.decisions import Way
from course.gradebook.rubric import read_questions
from course.gradebook.sending import record_sent
from course.gradebook.standings import Standing
from course.publish.export import outgoing, say_spent
from course.publish.pages import TEMPLATES
from course.terminal import counted, say

TAKES_INPUT = re.compile(r"^def \w+\(\s*[^\s)]", re.MULTILINE)


class Pages:
    """A lab's feedback. It is given only standings from `outgoing`."""

    def __init__(self, course: Course, lab: str) -> None:
        self.course, self.lab, outline = course, lab, course.outline(lab)
        self._template = TEMPLATES.get_template("feedback.html")
        self._shared = {
            "outline": outline,
            "is_assignment": course.is_assignment(lab),
            "questions": read_questions(course, lab),
            "functions": {cell.name for cell in outline.of_kind("answer") if TAKES_INPUT.search(cell.text)},
        }

    def page(self, standing: Standing, *, for_team: bool = False) -> bytes:
        return as_bytes(self._template.render(self._shared, standing=standing, for_team=for_team))

    def write(
        self, everybody: Sequence[Standing], by: str, chosen: Callable[[str], bool] = lambda student: True
    ) -> int:
        """Gives the number of pages. Any other student who is `chosen` loses their page."""
        written = list(filter(has_page, everybody))
        with ExitStack() as writes:
            for standing in written:
                path = self.course.feedback(standing.student, self.lab)
                for name, receipt in receipts(self.course, standing.student, self.lab).items():
                    write_whole(path.with_name(name), receipt)  # nbgrader release_feedback looks for these.
                writes.enter_context(staged(path, self.page(standing)))
            spent = record_sent(self.course, self.lab, written, Way.FEEDBACK, by)
        kept = {self.course.feedback(standing.student, self.lab) for standing in written}
        for path in self._lying() - kept:
            if chosen(path.parts[-3]):
                path.unlink()
        say(f"Wrote {counted(len(written), 'page')}: {self.course.feedback('<student>', self.lab)}")
        if provisional := sum(standing.provisional for standing in written):
            say(f"Provisional, as each of these pages says: {provisional}")
        say_spent(spent)
        return len(written)

    def remove_stale(self) -> list[str]:
        """Removes each page that would not be written as it is now, and says whose."""
        lying = {path: path.read_bytes() for path in self._lying()}
        for provisional in (False, True):
            everybody = outgoing(self.course, self.lab, provisional=provisional, despite_extensions=True)
            for standing in filter(has_page, everybody):
                path = self.course.feedback(standing.student, self.lab)
                if path in lying and lying[path] == self.page(standing):
                    del lying[path]
        for path in lying:
            path.unlink()
        return sorted({path.parts[-3] for path in lying})

    def _lying(self) -> set[Path]:
        return set(self.course.root.glob(f"feedback/*/{self.lab}/*.html"))


def has_page(standing: Standing) -> bool:
    return standing.provisional or (standing.final and standing.status != "missing")
