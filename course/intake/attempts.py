"""Whether an upload is an attempt that we have, and which of several attempts counts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, tzinfo

from course.errors import CourseError
from course.intake import timestamps
from course.intake.download import Download
from course.intake.matching import Directory
from course.intake.roster import Attempt, CountedAttempt, Roster

UNRECORDED = "unknown"  # Stands for whatever brought an attempt that names no download. No undo removes it.


def add(roster: Roster, arrived: Sequence[Attempt], download: Download) -> None:
    batch, origins = roster.next_batch, {attempt.origin for attempt in arrived}
    for old in roster.attempts:  # One that was known only by its name is now here.
        old.undone |= not old.files and old.origin in origins
    for new, earlier in _with_earlier(roster, arrived, download.known):
        if twin := _refreshed_twin(new, earlier):
            twin.downloads = sorted({*(twin.downloads or [UNRECORDED]), download.digest})
        else:
            new.batch, new.downloads = batch, [download.digest]
            roster.attempts.append(new)


def undo(roster: Roster, arrived: Sequence[Attempt], download: Download) -> None:
    """An attempt stays if another download held it too."""
    pairs = _with_earlier(roster, arrived, download.known)
    same = [old for new, earlier in pairs for old in earlier if old.digest == new.digest]
    if not (found := [old for old in same if download.digest in old.downloads or not old.downloads]):
        raise CourseError("This download is not collected, so there is nothing to undo.")
    for attempt in found:
        attempt.downloads = [digest for digest in attempt.downloads if digest != download.digest]
        attempt.undone = not attempt.downloads
    left = [attempt for attempt in roster.attempts if not attempt.undone]
    if left and all(attempt.by_hand for attempt in left):  # Such a lab has no downloads.
        roster.collected = None
    elif roster.collected:
        saved = max((attempt.saved for attempt in left), default=0)
        roster.collected = min(roster.collected, datetime.fromtimestamp(saved, UTC))


def _sender(attempt: Attempt) -> tuple[str, str]:
    return attempt.lms, attempt.sender.id or attempt.origin


def _with_earlier(
    roster: Roster, arrived: Sequence[Attempt], known: Directory
) -> Iterator[tuple[Attempt, list[Attempt]]]:
    """Each with the attempts that its sender made before."""
    by_sender, by_serial, by_owner = defaultdict(list), defaultdict(list), defaultdict(list)
    for old in (old for old in roster.attempts if not (old.undone or old.by_hand)):
        by_sender[_sender(old)].append(old)
        by_serial[old.serial].append(old)
        by_owner[old.lms, old.owner].append(old)
    for new in arrived:
        earlier = list(by_sender[_sender(new)])
        if new.serial:  # Canvas gives a file the same attachment id, whether or not it shows the name.
            earlier += [old for old in by_serial[new.serial] if old.hidden != new.hidden]
        if new.lms == "plain":  # Staff may name a student's file by the id today, and by the name tomorrow.
            earlier += [old for student in known.called(new.sender.id) for old in by_owner["plain", student]]
        yield new, sorted(earlier, key=lambda old: old.batch)


def _refreshed_twin(new: Attempt, earlier: Sequence[Attempt]) -> Attempt | None:
    """If it is one of `earlier`, that one takes what the download says today."""
    twins = [old for old in earlier if (old.digest, old.serial) == (new.digest, new.serial)]
    # Moodle's time comes from the worksheet, which may be older or newer than the zip.
    dated = new.time and not (new.lms == "moodle" and any(old.time == new.time for old in earlier))
    if new.lms == "plain":  # A file that was sent again after another is a new attempt.
        unchanged = [old for old in twins if (old.time == new.time if dated else old.saved == new.saved)]
        twins = unchanged or [old for old in twins if old.batch == earlier[-1].batch]
    elif dated:
        twins = [old for old in twins if old.time in ("", new.time)]
    if not twins:
        return None
    old = twins[-1]
    if dated:
        old.time, old.late = new.time, new.late
    if "canvas" in new.sender.keys and (old.hidden or (new.saved >= old.saved and new.late != old.late)):
        old.sender, old.origin, old.label = new.sender, new.origin, new.label
        old.prefix, old.late, old.saved = new.prefix, new.late, new.saved
    return old


def _moment(time: str, zone: tzinfo | None) -> datetime:
    moment = datetime.fromisoformat(time)
    return moment.replace(tzinfo=moment.tzinfo or zone or UTC)


def _is_before(one: Attempt, other: Attempt, zone: tzinfo | None) -> bool:
    """False where nothing says so. Staff who put work in submitted/ chose it over all that was there."""
    if one.by_hand and other.batch < one.batch:
        return False
    if one.time and other.time and one.time != other.time:
        return _moment(one.time, zone) < _moment(other.time, zone)
    if one.lms == other.lms == "moodle":  # Each zip has only the latest attempts.
        return 0 < one.saved < other.saved
    return 0 < one.serial < other.serial


def latest(attempts: Sequence[Attempt], zone: tzinfo | None) -> list[Attempt]:
    """Of those that no other is known to follow, the ones that were collected last."""
    left = [one for one in attempts if not any(_is_before(one, other, zone) for other in attempts)]
    left = left or list(attempts)
    return [attempt for attempt in left if attempt.batch == max(other.batch for other in left)]


def _has_time_of_another(attempt: Attempt, others: Sequence[Attempt]) -> bool:
    """Then either Moodle's zip or its worksheet was out of date, and nothing says which."""
    own = [other for other in others if other.time and _sender(other) == _sender(attempt)]
    first = {other.digest: other.time for other in sorted(own, key=lambda other: other.time, reverse=True)}
    return any(time == attempt.time and digest != attempt.digest for digest, time in first.items())


def describe(
    chosen: Attempt, position: int, attempts: Sequence[Attempt], zone: tzinfo | None
) -> CountedAttempt:
    # The same files may have come in before, from a team-mate or in another way.
    same = [
        a for a in attempts if a.digest == chosen.digest and (a is chosen or _sender(a) != _sender(chosen))
    ]
    from_lms = [attempt.late for attempt in same if attempt.lms != "plain"]
    late = all(from_lms) if from_lms else any(attempt.late for attempt in attempts)
    time = min((a.time for a in same if a.time), key=lambda time: _moment(time, zone), default="")
    if chosen.lms == "moodle" and _has_time_of_another(chosen, attempts):
        time, late = "", True
    utc = timestamps.in_utc(datetime.fromisoformat(time), zone) if time else None
    others = (attempt.time for attempt in attempts if attempt.time and attempt is not chosen)
    replaces = max(others, key=lambda time: _moment(time, zone), default="")
    stamp = chosen.stamp or (timestamps.stamp_text(utc) if utc else "")
    return CountedAttempt(
        position, chosen.digest, stamp, "" if chosen.stamp else time, late, replaces, len(attempts)
    )
