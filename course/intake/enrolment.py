"""One lab's class, as a roster changes it. Nothing here writes a file."""

from collections.abc import Collection
from contextlib import suppress

from course.errors import CourseError
from course.folder import Course
from course.intake.grade_column import EXCUSED, NOT_ASSIGNED, lab_column
from course.intake.lms import MOODLE
from course.intake.matching import Directory, new_id
from course.intake.people import ClassList
from course.intake.roster import Person, Student, everyone, read_roster
from course.intake.worksheet import teams_in
from course.tables import fold, without_escapes


def newcomer(person: Person, known: Directory, taken: Collection[str | None]) -> Student:
    """One who bears the name of a student not `taken` may be that student, with a new email or username."""
    record = Student(without_escapes(person.name), dict(person.keys))
    record.may_be = next((s for s in known.namesakes(person) if s not in taken), "")
    return record


def enrol(course: Course, lab: str, students: dict[str, Student], sheet: ClassList) -> dict[int, str]:
    """Add the roster's people to the class, and say who each row is. Whoever is known keeps their id."""
    if _renumbered(sheet, Directory(everyone(course, lab, students))):
        for record in students.values():
            if record.listed:
                record.keys.pop("moodle", None)
    known = Directory(everyone(course, lab, students))
    used, matches = set(map(fold, known.students)), _match(course, lab, students, sheet, known)
    ids, taken = {}, set(matches)
    for person, match in zip(sheet.persons, matches, strict=True):
        student = ids[id(person)] = match or new_id(person, used)
        record = students.setdefault(student, Student() if match else newcomer(person, known, taken))
        before = Student(keys=record.keys)
        record.name, record.keys, record.listed = person.name or record.name, record.keys | person.keys, True
        record.also(before)
        record.extension = person.extension if sheet.lms is MOODLE else record.extension
    _mark_absent(students, set(ids.values()), taken)
    rows = {row: ids[id(person)] for row, person in sheet.people.items()}
    with suppress(CourseError):  # A roster need not have the lab's column.
        column = lab_column(sheet, lab, course.outline(lab).title)
        for row, student in rows.items():
            students[student].exempt = fold(sheet.table.rows[row][column]) in (*EXCUSED, NOT_ASSIGNED)
    return rows


def _mark_absent(students: dict[str, Student], listed: set[str], matched: set[str | None]) -> None:
    """A roster that shares nobody with a class that has handed in work is another section's."""
    before = {student for student, record in students.items() if record.is_present}
    is_section = not before & matched and any(students[student].work for student in before - listed)
    for student, record in students.items():
        record.absent = record.listed and student not in listed and (record.absent or not is_section)


def _match(
    course: Course, lab: str, students: dict[str, Student], sheet: ClassList, known: Directory
) -> list[str | None]:
    """Refuses a new term's roster. Two sections do not overlap, and a part of the class has no newcomers."""
    matches = known.match(sheet.persons, by_name={s for s, record in students.items() if not record.listed})
    listed = {student for student, record in students.items() if record.is_present}
    gone = listed - set(matches)
    retaking = [student for student in matches if student in listed and students[student].work]
    if 2 * len(gone) > len(listed) and None in matches and retaking:
        raise CourseError(
            f"{sheet.table.path} lacks {len(gone)} of the {len(listed)} students listed for {lab}, so it "
            f"looks like a new term, and {retaking[0]}'s earlier work would count again. Start the term "
            f"with: course init DIR --from {course.root}. If both are one class, collect with a roster that "
            "lists everyone."
        )
    return matches


def _renumbered(sheet: ClassList, known: Directory) -> str | None:
    """A student whom this Moodle worksheet gives another participant id than the last one did."""
    for person in sheet.persons if sheet.lms is MOODLE else ():
        sharing = known.sharing_a_key(Person({k: key for k, key in person.keys.items() if k != "moodle"}))
        ours = known.students[sharing[0]].keys.get("moodle") if len(sharing) == 1 else None
        if ours and ours != person.keys["moodle"]:
            return sharing[0]
    return None


def check_same_class(course: Course, lab: str, sheet: ClassList) -> None:
    """Refuse a template that is another term's or another assignment's, or has teams that we lack."""
    known, roster = Directory(everyone(course, lab)), read_roster(course, lab)
    students = roster.students
    again = f"run `course collect {lab}` again with this file as --roster."
    if student := _renumbered(sheet, known):
        raise CourseError(
            f"{sheet.table.path} has another participant id for {student}, so it is another assignment's "
            f"worksheet. Download this assignment's. If this is the right one, {again}"
        )
    in_teams = {student for student, record in students.items() if record.team}
    alone = [a.label for a in roster.attempts if a.owner and not (a.undone or a.owner in in_teams)]
    if any(teams_in(sheet, alone).values()):
        raise CourseError(f"{sheet.table.path} has teams whose work was taken for one student's: {again}")
    _match(course, lab, students, sheet, known)
