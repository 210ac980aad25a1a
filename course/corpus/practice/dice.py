"""The generator's random choices, which are the same in every version of Python."""

from collections.abc import Sequence

from course.lab.cases import CaseRandom, T


class Dice(CaseRandom):
    def __init__(self, *seed: object) -> None:
        super().__init__("/".join(map(str, seed)))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def between(self, low: int, high: int) -> int:
        return low + self.below(high - low + 1)

    def some(self, options: Sequence[T], count: int) -> list[T]:
        return self.shuffled(options)[:count]
