"""Finds submissions that are alike in ways that independent work seldom is. Only a reader can say why."""

import ast
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple, TypeVar

from scipy.cluster.hierarchy import DisjointSet

from course.gradebook.standings import Standing
from course.publish.analysis import one_for_each_team
from course.reader.outline import Outline
from course.results import Result

# Written answers are compared as sets of phrases of three words.
FEWEST_SHARED_PHRASES = 20
SHARE_OF_SHORTER = 0.6
# Code is compared whole, without its comments, its layout and the names of its variables.
FEWEST_NODES = 40
FEWEST_SHARED_ANSWERS = 3

Feature = TypeVar("Feature")
Pair = tuple[str, str]
Texts = dict[str, dict[str, str]]  # By question or puzzle, and then by student.


class Match(NamedTuple):
    students: list[str]
    written: Texts  # What each of those who match there wrote.
    code: Texts


def _rare(features: Mapping[str, Iterable[Feature]], most: int) -> dict[Feature, list[str]]:
    """Who has each feature, unless more than `most` do: what much of the class has is no sign of anything."""
    owners = defaultdict(list)
    for student in sorted(features):
        for feature in features[student]:
            owners[feature].append(student)
    return {feature: students for feature, students in owners.items() if len(students) <= most}


def _phrases(text: str) -> set[str]:
    words = re.findall(r"[^\W\d]+|#", re.sub(r"\d[\d.,]*", "#", text.casefold()))
    return {" ".join(words[at : at + 3]) for at in range(len(words) - 2)}


def _alike_in_words(texts: Mapping[str, str], of_the_lab: set[str]) -> Iterator[Pair]:
    phrases = {student: _phrases(text) - of_the_lab for student, text in texts.items()}
    groups = _rare(phrases, max(6, len(texts) // 5)).values()
    lengths = Counter(student for group in groups for student in group)
    for (one, other), shared in Counter(pair for group in groups for pair in combinations(group, 2)).items():
        if shared >= max(FEWEST_SHARED_PHRASES, SHARE_OF_SHORTER * min(lengths[one], lengths[other])):
            yield one, other


@lru_cache(maxsize=4096)
def _shape(code: str) -> str:
    """Empty for code that cannot be read, or is so short that there are few ways to write it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _shape_of(ast.parse(code))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ""


def _shape_of(tree: ast.AST) -> str:
    nodes = [node for node in ast.walk(tree) if not isinstance(node, ast.expr_context)]
    own: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.arg):
            node.arg, node.annotation = own.setdefault(node.arg, f"v{len(own)}"), None
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            own.setdefault(node.id, f"v{len(own)}")
        elif isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = own.get(node.id, node.id)
    return ast.dump(tree) if len(nodes) >= FEWEST_NODES else ""


def _alike_in_code(codes: Mapping[str, Mapping[str, str]], reference: str) -> dict[Pair, list[str]]:
    """The pairs that share several answers which hardly anyone else has."""
    no_sign = {""}
    with suppress(SyntaxError):  # `course grade` reports a broken reference.
        no_sign |= {_shape(ast.unparse(statement)) for statement in ast.parse(reference).body}
    shapes = {student: [(name, _shape(code)) for name, code in own.items()] for student, own in codes.items()}
    unusual = max(2, min(4, len(codes) // 3), len(codes) * 3 // 100)
    shared = defaultdict(list)
    for (name, shape), students in _rare(shapes, unusual).items():
        if shape not in no_sign:
            for pair in combinations(students, 2):
                shared[pair].append(name)
    return {pair: names for pair, names in shared.items() if len(names) >= FEWEST_SHARED_ANSWERS}


def _code_of(result: Result) -> dict[str, str]:
    attempted = {name: p.code for name, p in result.puzzles.items() if p.outcome != "not_attempted"}
    return attempted | result.workbenches


def matches(everybody: Sequence[Standing], outline: Outline, reference: str) -> list[Match]:
    """One member stands for a team. `reference` is the lab's own solution."""
    results = {standing.student: result for standing, result in one_for_each_team(everybody)}
    of_the_lab = set().union(*(_phrases(cell.text) for cell in outline.cells))
    in_words = defaultdict(list)
    for name in outline.written:
        for pair in _alike_in_words({s: result.written[name] for s, result in results.items()}, of_the_lab):
            in_words[pair].append(name)
    codes = {student: _code_of(result) for student, result in results.items()}
    in_code = _alike_in_code(codes, reference)
    pairs, groups = sorted({*in_words, *in_code}), DisjointSet(results)
    for pair in pairs:
        groups.merge(*pair)
    found: dict[str, Match] = {}
    for pair in pairs:
        match = found.setdefault(groups[pair[0]], Match(sorted(groups.subset(pair[0])), {}, {}))
        for name in in_words.get(pair, ()):
            match.written.setdefault(name, {}).update({s: results[s].written[name] for s in pair})
        for name in in_code.get(pair, ()):
            match.code.setdefault(name, {}).update({s: codes[s][name] for s in pair})
    return sorted(found.values(), key=lambda match: -len(match.written) - len(match.code))
