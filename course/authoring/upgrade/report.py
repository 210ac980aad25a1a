"""What `course upgrade` says."""

from collections import defaultdict

from course.authoring.upgrade.plan import SETTINGS, Fate, Upgrade
from course.authoring.upgrade.vendor import DIGEST
from course.folder import Course, labs_called
from course.grading.bundle import site_table_warnings
from course.intake.roster import with_work
from course.releases import FILE, released_labs
from course.terminal import say, some, warn


def say_files(plan: Upgrade) -> None:
    """One line for each folder at the top, since a new lab alone has dozens of files."""
    names = defaultdict(list)
    for path, content in plan.changes.items():
        folder, _, name = path.partition("/") if "/" in path else (".", "", path)
        names["remove from" if content is None else "write in", folder].append(name)
    for (verb, folder), inside in sorted(names.items()):
        say(f"would {verb} {folder}/: {some(inside, 3)}")


def say_plan(course: Course, plan: Upgrade) -> None:
    before, after = plan.versions
    say(f"Release {after}:" if before == after else f"From release {before} to {after}:")
    width = max(map(len, plan.fates), default=0)
    for lab, fate in plan.fates.items():
        say(f"  {lab:{width}}  {fate.value}")
    if FILE in plan.changes:
        counted = ", ".join(released_labs(course)) or "none"
        say(f"A lab counts as released if it has submissions, or is the next after one that has: {counted}.")
        say(f"The upgrade writes this list to {FILE}. If it is wrong, correct it there, and upgrade again.")
        say("Its `given` lists the labs that students may have. Remove those that no kit of yours has held.")
    if Fate.UNKNOWN in plan.fates.values():
        say(f"This copy has no submissions and no {FILE}. Upgrade in the copy that has the submissions.")
    if plan.conflicts:
        say("Conflicts. Your version stays in each:")
    for conflict in plan.conflicts:
        say(f"  {conflict.where}: {conflict.cause}")
    for lab, fault in plan.faults.items():
        warn(f"The trial of {lab}, merged, failed:\n{fault}")


def say_next_steps(course: Course, plan: Upgrade) -> None:
    changed = plan.changed_labs
    for lab in changed:
        short = lab.partition("_")[0]
        if plan.fates[lab] is Fate.ADDED and len(both := labs_called(short, course.labs)) > 1:
            warn(f"{short} fits {' and '.join(both)}, so commands need the full name.")
        for warning in site_table_warnings(course, lab):
            warn(warning)
    if DIGEST in plan.changes:
        say("Commit the changes. Each TA then runs: pip install -c requirements.txt vendor/held_out-*.whl")
    if merged := [lab for lab in changed if plan.fates[lab] is Fate.MERGED]:
        say(f"Check the merged labs: course validate {' '.join(merged)}")
    for lab in course.labs if DIGEST in plan.changes else changed:
        if with_work(course, lab):
            say(f"{lab} has submissions. To list any score that moves: course grade {lab}")
    if SETTINGS in plan.changes:
        say(f"{SETTINGS} has changed. To see how: git diff {SETTINGS}")
    if set(changed) & set(released_labs(course)):
        say("Students get the changed labs with the next kit: course kit --out DIR")
