"""course.toml. A mistake in it is named with its key."""

import math
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from course.errors import CourseError, did_you_mean
from course.migrations.settings import migrate
from course.stored import Format
from course.text import decode_text

STORED = Format(2, "Write format = 2, without quotes.", migrate)


@dataclass(frozen=True)
class Limits:
    """What one student's code may use. course.toml explains each."""

    seconds: float = 10
    sealed_seconds: float = 600
    notebook_seconds: float = 60
    memory_mb: float = 2048
    processes: float = 16
    file_mb: float = 50
    output_kb: float = 4
    result_mb: float = 16


@dataclass(frozen=True)
class Settings:
    limits: Limits = Limits()
    require_isolation: bool = True
    unguarded: tuple[str, ...] = ()  # Assignments that staff chose to run in a plain kernel.
    case_seed: str = ""  # Gives the course cases of its own.
    # course.gradebook.deadlines reads and checks these two.
    late: Mapping[str, Any] = field(default_factory=dict)
    labs: Mapping[str, Any] = field(default_factory=dict)


def mistake(key: str, problem: str) -> CourseError:
    return CourseError(f"course.toml: {key} {problem}")


def section(value: Any, key: str, known: Collection[str] | None = None) -> Mapping[str, Any]:
    """`value` as a table that holds only `known` keys."""
    if not isinstance(value, Mapping):
        raise mistake(key, f"must be a section. Write [{key}] on a line of its own, with its keys below.")
    for name in value:
        if known is not None and name not in known:
            advice = did_you_mean(name, known, f"Use one of: {', '.join(known)}.")
            raise mistake(f"{key}.{name}".lstrip("."), f"is not a setting. {advice}")
    return value


def _typed(table: Mapping[str, Any], key: str, default: Any, advice: str) -> Any:
    if type(value := table.get(key.rpartition(".")[2], default)) is not type(default):
        raise mistake(key, f"is {value!r}. Write {advice}.")
    return value


def read_settings(path: Path) -> Settings:
    try:
        document = tomllib.loads(decode_text(path.read_bytes())[0])
    except tomllib.TOMLDecodeError as error:
        raise CourseError(f"{path} is not valid TOML: {error}. Fix that line.") from None
    document = STORED.parse({"format": 1} | document, path)
    section(document, "", ["format", "case_seed", "limits", "isolation", "late", "labs"])

    limits = section(document.get("limits", {}), "limits", [limit.name for limit in fields(Limits)])
    for name, value in limits.items():
        if type(value) not in (int, float) or not 0 < value < math.inf:
            raise mistake(f"limits.{name}", f"is {value!r}. Give a number above 0, without quotes.")
    isolation = section(document.get("isolation", {}), "isolation", ["require", "unguarded"])
    return Settings(
        Limits(**limits),
        _typed(isolation, "isolation.require", True, "true or false, without quotes"),
        tuple(_typed(isolation, "isolation.unguarded", [], 'a list, such as ["ps1"]')),
        _typed(document, "case_seed", "", "it in quotes"),
        late=section(document.get("late", {}), "late"),
        labs=section(document.get("labs", {}), "labs"),
    )
