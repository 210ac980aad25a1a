"""Keeps a student's changes to libraries in force for their own code, and for none of ours.

After `np.random.seed = 42` or `json.dumps = None`, the student's functions see 42 and None, as in their
notebook. Between their calls the libraries are whole, so seeding, comparing and replying work as ever.
"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from course.reader.model import Statement

ABSENT: Any = object()
IMMUTABLE_TYPE = 1 << 8
STREAMS = {"stdin", "stdout", "stderr"}  # The caller redirects these for each call.
# Undoing must work whatever has become of `builtins` and `sys`.
_set, _delete = setattr, delattr
_get_depth, _set_depth = sys.getrecursionlimit, sys.setrecursionlimit


@dataclass
class _Slot:
    """One name in a module, a class or a table of settings."""

    table: Any
    name: str
    owner: type | None = None  # A class's table can be read, but is written through the class.
    ours: Any = ABSENT
    theirs: Any = ABSENT
    is_patched: bool = False

    def put(self, value: Any) -> None:
        if self.owner is not None and value is ABSENT:
            _delete(self.owner, self.name)
        elif self.owner is not None:
            _set(self.owner, self.name, value)
        elif value is ABSENT:
            del self.table[self.name]
        else:
            self.table[self.name] = value


def _family_of(ancestor: type) -> Iterable[type]:
    """By id, since a metaclass can change how classes compare."""
    family, waiting = {}, [ancestor]
    for kind in waiting:
        if id(kind) not in family:
            family[id(kind)] = kind
            waiting += type.__subclasses__(kind)
    return family.values()


def _slots_named(names: set[str]) -> Iterator[_Slot]:
    modules = (m for name, m in list(sys.modules.items()) if isinstance(m, ModuleType) and name != "__main__")
    for table in (sys.modules, *{id(module): vars(module) for module in modules}.values()):
        yield from (_Slot(table, name) for name in names if name in table or table is vars(sys))
    # A class can be given its own version of what it inherits.
    owners = (kind for kind in _family_of(object) if not names.isdisjoint(vars(kind)))
    heirs = {
        (id(k), name): k for owner in owners for name in names & vars(owner).keys() for k in _family_of(owner)
    }
    for (_, name), kind in heirs.items():
        if not kind.__flags__ & IMMUTABLE_TYPE and vars(kind).get("__module__") != "__main__":
            yield _Slot(vars(kind), name, kind)


class Patches:
    """Only names that the notebook's text assigns are watched, so an ordinary notebook costs nothing."""

    def __init__(self) -> None:
        self._slots: list[_Slot] = []
        self._watched = set(STREAMS)
        self._depth = _get_depth()
        self._are_applied = False

    def watch(self, statement: Statement) -> None:
        if new := statement.names.attributes - self._watched:
            self._watched |= new
            self._slots += _slots_named(new)
        if "set_config" in statement.source:
            # The table itself: a call of scikit-learn from here would count as the answer's own.
            from sklearn._config import _get_threadlocal_config

            settings = _get_threadlocal_config()
            if not any(slot.table is settings for slot in self._slots):
                self._slots += [_Slot(settings, name) for name in settings]

    def apply(self) -> None:
        if not self._are_applied:
            self._are_applied = True
            for slot in self._slots:
                slot.ours = slot.table.get(slot.name, ABSENT)
                if slot.is_patched and slot.theirs is not slot.ours:
                    slot.put(slot.theirs)

    def undo(self) -> None:
        if _get_depth() < self._depth:
            _set_depth(self._depth)
        if self._are_applied:
            self._are_applied = False
            for slot in self._slots:
                slot.theirs = slot.table.get(slot.name, ABSENT)
                slot.is_patched = slot.theirs is not slot.ours
                if slot.is_patched:
                    slot.put(slot.ours)
