import click

from course.folder import Course
from course.options import labs_argument
from course.terminal import say, say_json


@click.command()
@labs_argument
@click.option("--no-run", is_flag=True, help="Leave out the slow gates, which run notebooks.")
@click.option("--json", "as_json", is_flag=True, help="Print each gate's faults as JSON.")
def validate(labs: tuple[str, ...], no_run: bool, as_json: bool) -> None:
    """Check that the labs are fit to release.

    Each fault names the lab, the cell and the fix. The student kit is checked when no LAB is given.
    """
    from course.authoring.validate import validate_labs

    course = Course.find()
    whole, verdicts = validate_labs(course, list(map(course.lab, labs)), run=not no_run)
    everything = verdicts | {"the course": whole}
    passed = not any(faults for verdict in everything.values() for faults in verdict.values())
    if as_json:
        by_lab = {lab: dict(sorted(verdict.items())) for lab, verdict in verdicts.items()}
        say_json({"format": 1, "passed": passed, "course": whole, "labs": by_lab})
    else:
        for name, verdict in everything.items():
            if failed := sorted(gate for gate, faults in verdict.items() if faults):
                say(f"✗ {name} fails: {', '.join(failed)}")
            elif verdict:
                say(f"✓ {name} passes: {', '.join(sorted(verdict))}")
            for fault in dict.fromkeys(fault for gate in failed for fault in verdict[gate]):
                say("  - " + fault.strip().replace("\n", "\n      "))
    if not passed:
        raise SystemExit(1)
