"""The practice corpus's site table: invented names, spelled as unevenly as in the real table."""

from collections.abc import Callable, Sequence

import pandas as pd

from course.corpus.practice.dice import Dice
from course.lab.data import SITE_COLUMNS

TOWNS = [
    start + end
    for start in "Alder Bram Cald Dorn Elm Fen Garn Holm Ivel Jarr Kest Lark Morn Nettle Orm Pell".split()
    for end in "by combe dale ford gate holt mere stead thorpe wick".split()
]
SPELLINGS: list[Callable[[str], str]] = [
    str.upper,
    lambda name: f"The {name}",
    lambda name: name.replace(" ", "-", 1),
    lambda name: f"{name}, Inc.",
    lambda name: name.rpartition(" ")[0],
    lambda name: "".join(word[0] for word in name.split()),
    lambda name: f"Tissue Network - {name}",
]
RESPELLED = 0.75  # of an institution's later sites


def site_table(seed: int, sites: Sequence[tuple[str, object, str]]) -> pd.DataFrame:
    """From each site's code, its hospital, and the name in that hospital's letterhead."""
    dice = Dice(seed, "names")
    towns, names, rows = dice.shuffled(TOWNS), {}, []
    for code, hospital, letterhead in sorted(sites, key=lambda site: site[0]):
        if hospital not in names:
            name = names[hospital] = f"{towns.pop()} {letterhead}"
        else:
            name = dice.choice(SPELLINGS)(names[hospital]) if dice.chance(RESPELLED) else names[hospital]
        rows.append((code, name, names[hospital]))
    return pd.DataFrame(rows, columns=SITE_COLUMNS)
