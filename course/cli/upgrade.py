from contextlib import nullcontext

import click

from course.errors import CourseError
from course.folder import Course
from course.options import labs_argument
from course.terminal import say


@click.command()
@labs_argument
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
def upgrade(labs: tuple[str, ...], dry_run: bool) -> None:
    """Bring this release's labs, graders, docs and pins into the course, keeping your edits.

    A released lab is left alone unless you name it. If you name labs, no other lab changes.
    """
    from course.authoring.content import this_release
    from course.authoring.upgrade.apply import apply_plan, finish
    from course.authoring.upgrade.plan import plan_upgrade
    from course.authoring.upgrade.report import say_files, say_next_steps, say_plan
    from course.gradebook.lock import exclusive

    course = Course.find()
    with nullcontext() if dry_run else exclusive(course):
        if course.upgrade_journal.exists() and not dry_run:
            say(f"Finished the upgrade that was cut short. Its backup and conflicts are in {finish(course)}")
        course.check_whole()
        plan = plan_upgrade(course, this_release(), labs)
        backup = None if dry_run else apply_plan(course, plan)
    if dry_run:
        say_files(plan)
        say_plan(course, plan)
        say("This was a dry run: nothing was changed.")
    else:
        say_plan(course, plan)
        say_next_steps(course, plan)
        if plan.conflicts:
            say(f"What the conflicts left out: {backup}/conflicts.md")
        say(f"Changed {len(plan.changes)} files. The backup is {backup}" if backup else "Nothing changed.")
    if plan.faults:
        raise CourseError(
            f"Not upgraded: {', '.join(plan.faults)}. Fix the fault shown above in your own copy, "
            "then upgrade again. docs/upgrading.md says how."
        )
