"""Finds, without restarting Python, a random draw that follows the order of a set of text."""

from collections.abc import Callable, Iterable
from string import ascii_uppercase

NAMES = list(ascii_uppercase[:16]) * 2


class Rehashed(str):
    """The same text, in another place in every set."""

    def __hash__(self) -> int:
        return hash((1, str.__hash__(self)))


def changes_on_restart(draw: Callable[[list[str]], Iterable[float]]) -> bool:
    """`draw` gets 16 names, each twice, and returns the numbers that its seed should fix, in any order."""

    def drawn(names: list[str]) -> list[float]:
        return sorted(round(float(number), 9) for number in draw(names))

    try:
        usual = drawn(list(NAMES))
        # Both signs are needed: a fair method may use the names' spelling, or mix them with plain copies.
        return usual != drawn([f"x{name}" for name in NAMES]) and usual != drawn(list(map(Rehashed, NAMES)))
    except Exception:
        return False  # Other checks say why it fails.
