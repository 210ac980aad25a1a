"""The edits that we make to an instructor's course.toml. Its comments and layout stay."""

import secrets
from collections.abc import Sequence
from typing import Any

import tomlkit

from course.folder import labs_called
from course.migrations.gradebook import without_extensions
from course.migrations.labs import without_extensions_example
from course.migrations.settings import in_present_format


def brought_up_to_date(text: str) -> str:
    """In today's format, and with nothing about a student."""
    return in_present_format(without_extensions_example(without_extensions(text)))


def for_a_new_term(text: str) -> tuple[str, list[str]]:
    """The text, and the labs that had a due date. Last term's dates would make every student late."""
    document: Any = tomlkit.parse(brought_up_to_date(text))
    document["case_seed"] = secrets.token_hex(8)
    document.item("case_seed").comment("gives this course cases of its own; keep it as it is all term")
    dated = [lab for lab, table in document.get("labs", {}).items() if "due" in table]
    for lab in dated:
        del document["labs"][lab]["due"]
    return tomlkit.dumps(document), dated


def with_full_lab_names(text: str, before: Sequence[str], after: Sequence[str]) -> str:
    """Spell out each short name, such as [labs.lab8], that a new lab would make ambiguous."""
    document: Any = tomlkit.parse(text)
    for short in list(document.get("labs", {})):
        if len(meant := labs_called(short, before)) == 1 and labs_called(short, after) != meant:
            document["labs"][meant[0]] = document["labs"].pop(short)
    return tomlkit.dumps(document)
