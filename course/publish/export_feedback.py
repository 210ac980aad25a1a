"""The feedback pages in a zip, named and wrapped as the LMS that the work came from expects."""

from collections import defaultdict
from collections.abc import Sequence

from course.gradebook.standings import Standing
from course.intake.lms import SYSTEMS
from course.intake.present import hand_ins
from course.publish.feedback import Pages, has_page
from course.publish.feedback_file import feedback_file
from course.reader import zips
from course.terminal import some


def pack_feedback(pages: Pages, everybody: Sequence[Standing]) -> tuple[bytes, list[str]]:
    """The zip, and what staff should know before they upload it."""
    lab, teams, handed_in = pages.lab, defaultdict(list), hand_ins(pages.course, pages.lab)
    for standing in everybody:
        teams[standing.team, "" if standing.team else standing.student].append(standing)
    files, notes, by_hand = dict[str, bytes](), [], []
    for (team, _), members in teams.items():
        left, hand_in = list(filter(has_page, members)), handed_in.get(members[0].student)
        is_graded = not any(s.as_team.status in ("ungraded", "grader_error") for s in members)
        if left and is_graded and hand_in and (place := hand_in.place):
            # A team has one place in the LMS, which every member reads. Nothing personal may go there.
            shared = {pages.page(s.as_team if team else s, for_team=bool(team)) for s in left}
            lms = SYSTEMS[place.lms]
            notes += [lms.feedback_advice, f"Each team has one page. {lms.team_feedback_advice}" * bool(team)]
            if len(shared) == 1 and left == members and (file := feedback_file(place, lab, *shared)):
                files |= file
                left = [s for s in left if team and pages.page(s) != pages.page(s.as_team)]
        files |= {f"{s.student}/{lab}.html": pages.page(s) for s in left}
        by_hand += [s.student for s in left]
    if by_hand and any(hand_in.place for hand_in in handed_in.values()):
        notes.append(f"The LMS cannot deliver these students' own pages, so send them: {some(by_hand)}")
    return zips.pack(files), list(filter(None, dict.fromkeys(notes)))
