"""What run_autograder starts, in /autograder/source: one submission to results.json."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from course.errors import CourseError
from course.files import write_whole
from course.folder import Course
from course.gradescope.results import results_json
from course.gradescope.user import prepare_user
from course.grading import engine
from course.grading.bundle import load_bundle
from course.reader.choose import read_folder
from course.reader.model import Unreadable
from course.results import Result

ENGINE_MB = 380  # Kept back for this process, the worker and the libraries.
# A container has half a processor, and the grader fits its own baselines too.
SEALED_SECONDS_A_MINUTE = 18


def main(source: Path, lab: str, visibility: str, memory_mb: str, minutes: str) -> None:
    target = source.parent / "results" / "results.json"
    target.unlink(missing_ok=True)
    prepare_user(source)
    bundle = load_bundle(Course(source), lab)
    # Past the container's own limits, Gradescope would end the whole run and not one puzzle.
    limits = replace(
        bundle.limits,
        memory_mb=min(bundle.limits.memory_mb, int(memory_mb) - ENGINE_MB),
        sealed_seconds=min(bundle.limits.sealed_seconds, int(minutes) * SEALED_SECONDS_A_MINUTE),
    )
    bundle = replace(bundle, limits=limits)
    if off := engine.guards_lacking(bundle.require_isolation):
        print(f"This container cannot guard: {', '.join(off)}.")
    try:
        result = engine.grade(bundle, read_folder(source.parent / "submission"))
    except Unreadable as cause:
        result = Result("unreadable", 0, [str(cause)])
    engine.close_workers()
    # With no results, Gradescope reports a failed autograder, not a zero.
    if result.status == "grader_error":
        raise CourseError("\n".join([result.fault, *(puzzle.fault for puzzle in result.puzzles.values())]))
    for note in [*result.staff_notes, *(note for p in result.puzzles.values() for note in p.staff_notes)]:
        print(f"For staff: {note}")
    users = json.loads((source.parent / "submission_metadata.json").read_bytes()).get("users", [])
    emails = [user["email"] for user in users]
    write_whole(target, json.dumps(results_json(bundle, result, visibility, emails), indent=1))


if __name__ == "__main__":
    try:
        main(Path.cwd(), *sys.argv[1:])
    except CourseError as error:
        sys.exit(f"The autograder failed, and gave no score.\n{error}")
