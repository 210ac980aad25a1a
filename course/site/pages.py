"""The website's pages, as Markdown for Sphinx."""

import re
from pathlib import Path

from course.authoring.content import Files, filled
from course.authoring.kit_wheel import needs_corpus
from course.authoring.notebooks import built_release
from course.errors import CourseError
from course.folder import Course
from course.text import decode_text

THEME = Path(__file__).with_name("theme")
LINK_TO_DOCS = re.compile(r"\[([^\]]*)\]\((?![a-z]+:|#|(?:syllabus|glossary)\.md)[^)]*\)")


def _button(lab: str, up: str = "") -> str:
    return f'<a class="button" href="{up}lite/notebooks/index.html?path={lab}.ipynb">Open in your browser</a>'


def _page(name: str, **values: object) -> str:
    return filled((THEME / name).read_text(encoding="utf-8"), button=_button, **values)


def page_sources(course: Course, labs: list[str], guide: str) -> Files:
    """The rest of docs/ is for staff, so links to it become plain text."""
    pages = {
        "index.md": _page("index.md", course=course, labs=labs, has_reports=needs_corpus(course, labs)),
        "start.md": _page("start.md") + guide[guide.index("\n## ") :],
    }
    for path in (course.root / "docs/syllabus.md", course.root / "docs/glossary.md"):
        if not path.is_file():
            raise CourseError(f"{path} is absent, and the website shows it. Run: course upgrade")
        pages[path.name] = LINK_TO_DOCS.sub(r"\1", decode_text(path.read_bytes())[0])
    for lab in labs:
        title, _, rest = _page("lab.md", cells=built_release(course, lab)["cells"]).partition("\n")
        pages[f"labs/{lab}.md"] = f"{title}\n\n<p>{_button(lab, '../')}</p>\n\n{rest}"
    return {name: text.encode() for name, text in pages.items()}
