"""A term in a real course folder. Each step is taken there and in the model, and the two must agree."""

import csv
import json
import os
import re
import shlex
import zipfile
from contextlib import chdir
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from click.testing import CliRunner

from course.cli import main
from tests.term.model import (
    MAX_PERCENT,
    PERCENT_PER_DAY,
    STUDENTS,
    VERSIONS,
    Adjustment,
    Model,
    Upload,
    Work,
)
from tests.term.sites import Account
from tests.tiny import LAB, make_tiny_course, notebook

START, DUE = datetime(2026, 1, 29, 12, tzinfo=UTC), datetime(2026, 1, 30, 23, 59, tzinfo=UTC)
GRADER = "from course.grading.api import aspect\n\n\n@aspect(1)\ndef test_it(answer):\n    {}\n"
CREDIT = 'answer.credit(answer([1]), "Not all.")'


def notebook_of(work):
    if not work.readable:
        return "%PDF-1.4"
    document = notebook(
        total=f'def total(values):\n    return sum(values) + 0 * len("work-{work}")',
        mean=f"def mean(values):\n    return {work.credit}",
        shout=f'def shout(text):\n    return "{work.login}"',
        why=f"This is work-{work}." if work.answered else None,
    )
    return json.dumps(document)


@dataclass(frozen=True)
class Download:
    name: str
    time: datetime
    uploads: list[Upload]
    listed: set[str]


class Term:
    def __init__(self, folder, site, *, due, sealed, penalty):
        self.course, self.site = make_tiny_course(folder), site
        self.model = Model(START, DUE if due else None, sealed, penalty, site.has_times)
        self.accounts = {student: Account(student, student) for student in STUDENTS}
        self.ids = {student: student for student in STUDENTS}  # Each begins with the student's first id.
        self.enrolled, self.erased = set(STUDENTS), set()
        self.uploads, self.downloads, self.steps = [], [], []
        self.reasons = {}  # Of each decision by staff, with the students that it was made for.
        self.sealed_scores = {}  # What each student has been sent, whatever the model says.
        graders = self.course.graders(LAB)
        (graders / "test_mean.py").write_text(GRADER.format("answer.seal(); " * sealed + CREDIT))
        (graders / "test_shout.py").write_text(GRADER.format('answer.identify(answer("login"))'))
        late = f"percent_per_day = {PERCENT_PER_DAY * penalty}\nmax_percent = {MAX_PERCENT}"
        lab = f"[labs.{LAB}]\ndue = {DUE:%Y-%m-%d %H:%M:%S}\n" * due
        self.write("course.toml", f'format = 2\n[late]\ntimezone = "UTC"\n{late}\n{lab}')

    def write(self, name, text):
        path = self.course.root / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    def run(self, command):
        self.model.now += timedelta(seconds=1)
        self.steps.append(f"course {command}")
        with chdir(self.course.root):
            done = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    def note(self, text):
        self.steps.append(f"# {self.model.now:%b %d %H:%M}: {text}")

    # What happens in the LMS

    def wait(self, hours):
        self.model.now += timedelta(hours=hours)
        self.note("time has passed")

    def unused_versions(self, student):
        return [v for v in VERSIONS if all(upload.work != Work(student, v) for upload in self.uploads)]

    def hand_in(self, student, version, emailed=False):
        self.model.now = self.model.now.replace(second=0) + timedelta(minutes=10)
        self.uploads.append(Upload(Work(student, version), self.model.now, len(self.uploads), emailed))
        self.note(f"{self.uploads[-1].work} is handed in")

    def change_login(self, student):
        self.accounts[student] = replace(self.accounts[student], login=f"{self.accounts[student].login}x")
        self.note(f"{student}'s login is now {self.accounts[student].login}")

    def leave_or_return(self, student):
        self.enrolled ^= {student}
        self.note(f"the class is now {sorted(self.enrolled)}")

    def roster(self):
        latest = {upload.work.author: upload for upload in self.uploads if not upload.emailed}
        return self.site.roster([self.accounts[student] for student in sorted(self.enrolled)], latest)

    def download(self):
        uploads = [u for u in self.uploads if u.work.author in self.enrolled and not u.emailed]
        if not self.site.keeps_attempts:
            uploads = list({upload.work.author: upload for upload in uploads}.values())
        made = Download(f"lms/{len(self.downloads)}", self.model.now, uploads, set(self.enrolled))
        self.downloads.append(made)
        roster = self.write(f"{made.name}.csv", self.roster())
        with zipfile.ZipFile(roster.with_suffix(".zip"), "w") as archive:
            for upload in uploads:
                late = bool(self.model.due) and upload.time > self.model.due
                name = self.site.file(self.accounts[upload.work.author], upload, late)
                archive.writestr(name, notebook_of(upload.work))
        for path in (roster, roster.with_suffix(".zip")):
            os.utime(path, (made.time.timestamp(),) * 2)
        self.note(f"{made.name} is downloaded, with {', '.join(str(upload.work) for upload in uploads)}")
        return made

    # What staff do

    def collect(self, download, teams=None):
        model, options = self.model, ""
        if teams is not None:
            model.teams = teams
            self.note(f"the groups file has {teams}")
            self.write(
                "lms/groups.csv",
                "group,student\n" + "".join(f"{t},{self.ids[s]}\n" for s, t in teams.items()),
            )
            options = " --groups lms/groups.csv"
        self.run(f"collect {LAB} {download.name}.zip --roster {download.name}.csv{options}")
        model.listed = download.listed - self.erased
        model.students |= model.listed
        model.downloaded_at = max(download.time, model.downloaded_at or download.time)
        for upload in download.uploads:
            model.uploads.setdefault(upload, {upload.work.author} - self.erased)

    def take_email(self, student, version):
        self.collect(self.download())  # Otherwise nothing could show which is the later.
        self.hand_in(student, version, emailed=True)
        upload, folder = self.uploads[-1], f"email{len(self.uploads)}"
        self.write(f"{folder}/{self.ids[student]}.ipynb", notebook_of(upload.work))
        self.run(f"collect {LAB} {folder}")
        self.model.uploads[upload] = {student}

    def rename(self, student):
        self.run(f"rename {self.ids[student]} {self.ids[student]}r")
        self.ids[student] += "r"

    def extend(self, student, days):
        until = self.model.extensions[student] = DUE + timedelta(days=days)
        self.run(f"extend {LAB} {self.ids[student]} --until '{until:%Y-%m-%d %H:%M}'")

    def grade(self):
        self.run(f"grade {LAB}")
        self.model.grade_all()

    def mark(self, students, points, flag=False):
        works = {self.model.work(student): student for student in students}
        rows = [
            f"{self.ids[s]},why,{points},comment-{work},{'Look.' * flag},ta\n" for work, s in works.items()
        ]
        self.note(f"the marks file has {rows}")
        self.write("marking/marks.csv", "student,question,points,comment,flag,marker\n" + "".join(rows))
        self.run(f"mark {LAB} --merge marking/marks.csv --conflicts replace --changed accept")
        for work, student in works.items():
            left_open = (
                []
                if work in self.model.marks
                else [old for mate in self.model.team(student) for old in self.model.flags_left_open(mate)]
            )
            for closed in (work, *left_open):
                self.model.flagged.pop(closed, None)
            if flag or left_open:
                self.model.flagged[work] = self.model.team(student)
            self.model.marks[work] = points

    def decide(self, student, options, private):
        """A private reason names its student, and any other names the work."""
        about = f"private-{student}" if private else f"reason-{self.model.work(student)}"
        reason = f"{about}-{len(self.reasons)}."
        self.reasons[reason] = {student} if private else self.model.team(student)
        self.run(f"adjust {LAB} {self.ids[student]} {options} --reason {reason}")
        return reason

    def adjust(self, student, points, alone):
        reason = self.decide(student, f"--puzzle total --points {points}{' --alone' * alone}", alone)
        made = Adjustment(self.model.work(student), set(self.reasons[reason]), points, alone, reason)
        made.team = None if alone else self.model.teams.get(student)
        self.model.adjustments.append(made)

    def excuse(self, student):
        self.decide(student, "--excuse", private=True)
        self.model.excused.add(student)

    def review(self, student):
        self.decide(student, "--puzzle mean --points 2.95 --alone", private=True)
        self.model.reviewed[student, self.model.work(student)] = 2.95

    def give_time(self, student):
        upload = self.model.upload(student)
        self.decide(student, f"--handed-in '{upload.time:%Y-%m-%d %H:%M}'", private=False)
        self.model.times_given[upload.work] = upload.time

    def accept(self, student):
        model, work = self.model, self.model.work(student)
        self.decide(student, "--accept", private=False)
        # A login needs a decision of its own.
        rows = model.waits(student) & {"new work", "other work"} or {"login"}
        model.accepted |= {(row, model.file(student)) for row in rows & model.waits(student) - {"other work"}}
        for made in model.left_behind(student):
            if made.alone or made.team != model.teams.get(student):  # It becomes the student's own.
                if others := made.made_for - {student}:
                    model.adjustments.insert(model.adjustments.index(made), replace(made, made_for=others))
                made.made_for, made.alone, made.team = {student}, True, None
            made.work = work

    def erase(self, student):
        self.run(f"erase {self.ids[student]} --yes")
        self.erased.add(student)
        self.model.erase(student)

    def lose_gradebook(self):
        self.note("gradebook.db is deleted")
        self.course.gradebook.unlink()
        assert not self.status()["counts"]["final"]
        self.grade()
        self.run(f"adjust {LAB} --everyone --accept --reason 'Nobody used formgrader.'")

    # The ways out

    def status(self):
        (lab,) = json.loads(self.run(f"status {LAB} --json"))["labs"]
        self.steps.pop()
        return lab

    def check_status(self):
        status = self.status()
        found = {s[:3]: about["waits_for"] for s, about in status["students"].items()}
        assert status["students"].keys() == {self.ids[student] for student in self.model.students}
        expected = {student: self.model.waits(student) for student in self.model.students}
        held = [{student for student, waits in each.items() if waits} for each in (found, expected)]
        assert held[0] == held[1], f"{found}, and not {expected}"
        if any(waits - {"extension"} and "deadline" not in waits for waits in expected.values()):
            assert status["next"], f"Staff are told of nothing to do for {found}, with {expected}."

    def expected(self, zeros, listed=None):
        grades = {
            student: self.model.grade(student, zeros, listed or self.model.listed) for student in STUDENTS
        }
        return {student: grade for student, grade in grades.items() if grade is not None}

    def upload_grades(self, zeros=False):
        self.write("lms/now.csv", self.roster())
        self.run(f"export {LAB} --template lms/now.csv --out lms/upload.csv{' --zeros' * zeros}")
        found = self.site.grades((self.course.root / "lms/upload.csv").read_text())
        expected = {
            s: self.site.excused if g == "EX" else g for s, g in self.expected(zeros, self.enrolled).items()
        }
        expected = {s: grade for s, grade in expected.items() if s in self.enrolled and grade is not None}
        if self.site.shows_hand_ins:  # No zero where the file shows work that was not collected.
            authors = {u.work.author for u in self.uploads if not u.emailed} - self.model.excused
            expected = {s: grade for s, grade in expected.items() if self.model.work(s) or s not in authors}
        assert found == expected, f"{found}, and not {expected}"
        self.model.spend(found.keys() - self.model.excused)
        return found

    def table(self, options):
        self.run(f"export {options} --out lms/table.csv")
        with (self.course.root / "lms/table.csv").open() as file:
            rows = {row["student"][:3]: row for row in csv.DictReader(file)}
        assert rows.keys() == self.model.students
        return rows

    def export_table(self, zeros=False):
        rows = self.table(f"{LAB}{' --zeros' * zeros}")
        found = {student: float(row["total"]) for student, row in rows.items() if row["total"]}
        expected = {student: grade for student, grade in self.expected(zeros).items() if grade != "EX"}
        assert found == expected, f"{found}, and not {expected}"
        for student, row in rows.items():
            if self.model.sealed and row["mean"] not in ("", "2.95"):
                assert self.sealed_scores.setdefault(student, row["mean"]) == row["mean"], "A second score."
        self.model.spend(found)
        return found

    def export_term(self, zeros=False):
        model, rows = self.model, self.table(f"--all{' --zeros' * zeros}")
        found = {s: cell if cell == "EX" else float(cell) for s, row in rows.items() if (cell := row[LAB])}
        expected = self.expected(zeros)
        if model.sealed and not model.due:
            unspent = {s for s in model.students if model.has_score(s) and model.can_spend(s)}
            expected = {s: grade for s, grade in expected.items() if s not in unspent - model.excused}
        assert found == expected, f"{found}, and not {expected}"
        model.spend(found.keys() - model.excused)

    def export_so_far(self):
        """Whoever's result is not final gets what there is, without what it must not give away."""
        model, before = self.model, self.seals()
        for student, row in self.table(f"{LAB} --provisional --zeros").items():
            if model.waits(student) and not model.left_behind(student):
                scored = model.has_score(student) and student not in model.excused
                expected = str(float(model.total(student, provisional=True))) if scored else ""
                assert row["total"] == expected, f"{student} has {row['total']}, and not {expected}"
                assert row["shout"] == "" and (row["mean"] == "" or not model.sealed)
        assert self.seals() == before

    def seals(self):
        return {path.stem for path in self.course.root.glob(f"seals/{LAB}/*.json")}

    def send_feedback(self):
        model = self.model
        self.run(f"feedback {LAB} --zip lms/feedback.zip")
        pages = {
            path.parts[-3][:3]: path.read_text() for path in self.course.root.glob("feedback/*/*/*.html")
        }
        expected = set(filter(model.gets_page, model.students))
        assert pages.keys() == expected, f"Pages for {sorted(pages)}, and not {sorted(expected)}"
        for student, page in pages.items():
            self.check_private(page, student, {student})
            if model.has_score(student) and student not in model.excused:
                assert f'class="big">{model.total(student):g}<' in page
        with zipfile.ZipFile(self.course.root / "lms/feedback.zip") as archive:
            reached = set()
            for name in archive.namelist():
                # The LMS shows its file to the whole team. A page under an id is for staff to send.
                student = re.search(r"s\d\d", name)[0]
                readers = {student} if name == f"{self.ids[student]}/{LAB}.html" else model.team(student)
                self.check_private(archive.read(name).decode(), student, readers)
                reached |= readers
        assert reached == expected, f"The zip reaches {sorted(reached)}, and not {sorted(expected)}"
        # An excused student sees the team's work only once the whole team may.
        shown = [s for s in pages if s not in model.excused or not any(map(model.waits, model.team(s)))]
        model.spend(shown)
        model.pages_sent |= {student: model.file(student) for student in shown if model.has_score(student)}

    def check_private(self, page, student, readers):
        work = self.model.work(student)
        kept = [made.reason for made in self.model.adjustments if made.work == work]
        assert set(re.findall(r"(?:work|comment)-(s\d\dv\d)", page)) <= {str(work)}, f"{student}'s page"
        assert all(f"-{work}-" in found or found in kept for found in re.findall(r"reason-[\w-]+\.", page))
        assert all(readers == {about} for about in re.findall(r"private-(s\d\d)", page)), f"{student}'s page"

    def check_decisions(self):
        listed = self.run(f"adjust {LAB} --list")
        lost = [
            reason for reason, group in self.reasons.items() if group - self.erased and reason not in listed
        ]
        assert not lost, f"{lost} are not in: {listed}"
