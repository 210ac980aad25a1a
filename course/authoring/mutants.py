"""Small edits to a reference answer, each a slip that a student could make."""

import ast
import copy
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div,),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Div,),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
}
PAIRS = "min max, argmin argmax, idxmin idxmax, minimum maximum, any all, floor ceil, sum mean, sf cdf"
LOOKALIKES = {a: b for pair in PAIRS.split(", ") for a, b in (pair.split(), pair.split()[::-1])} | {
    "log": "log10",
    "log1p": "log",
    "find": "rfind",
    "transform": "fit_transform",
    "sorted": "list",
}
# Leaving out one of these changes values. Leaving out list() or asarray() would only change a type.
WRAPPERS = {"abs", "clone", "log", "round", "set", "sqrt", "unique"}
METHODS = {"casefold", "copy", "lower", "strip", "upper"}
EITHER_ORDER = {"intersect1d", "max", "maximum", "min", "minimum", "union1d"}
HELD_OUT = re.compile(r"(?<![a-z])(test|val|validation|new|held|held_out)(?![a-z])")


def mutants_of(answer: str) -> dict[str, str]:
    """The code of each mutant, by its edit. An edit's name does not change when other lines do."""
    tree = ast.parse(answer)
    seen, counts, mutants = {ast.unparse(tree)}, Counter[str](), {}
    for node, parent in _nodes(tree):
        for replacement in _replacements(node, tree):
            # Seeding deepcopy's memo puts the replacement where the node stood.
            code = ast.unparse(copy.deepcopy(tree, {id(node): replacement}))
            if code not in seen:
                seen.add(code)
                edit = _describe(node, replacement, parent)
                counts[edit] += 1
                mutants[edit if counts[edit] == 1 else f"{edit} #{counts[edit]}"] = code
    return mutants


def _nodes(parent: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    """In reading order, without docstrings, signatures or what an error says."""
    children = parent.body if isinstance(parent, ast.FunctionDef) else ast.iter_child_nodes(parent)
    for node in children:
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            yield node, parent
            if not isinstance(node, (ast.Raise, ast.Assert, ast.JoinedStr)):
                yield from _nodes(node)


def changed(node: ast.AST, **fields: Any) -> Any:
    """A copy of the node, with these fields."""
    twin = copy.copy(node)
    vars(twin).update(fields)
    return twin


def _replacements(node: ast.AST, tree: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Compare(ops=ops):
            for at, op in enumerate(ops):
                for other in OPERATORS[type(op)]:
                    yield changed(node, ops=[*ops[:at], other(), *ops[at + 1 :]])
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op):
            yield from (changed(node, op=other()) for other in OPERATORS.get(type(op), ()))
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=value):
            yield from map(ast.Constant, _other_constants(value))
        case ast.IfExp(body=body, orelse=orelse):
            yield from (body, orelse)
        case ast.comprehension(ifs=[_, *rest]):
            yield changed(node, ifs=rest)
        case ast.Call():
            yield from _other_calls(node)
        case ast.Name(id=name, ctx=ast.Load()):
            yield from (ast.Name(other, ast.Load()) for other in _other_pile(name, tree))
    if isinstance(node, ast.If) and node.orelse:
        yield from (changed(node, test=ast.Constant(value)) for value in (True, False))
    elif _can_drop(node, tree):
        yield ast.Pass()


def _other_constants(value: Any) -> list[Any]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        # 101 for a setting of 100 would rarely show; a lost zero does.
        return [value // 10] if value > 10 else [value + 1, value - 1] if value else [1]
    if isinstance(value, float):
        return [value * 2 if value else 1.0]
    return [value[:-1] or "x"] if isinstance(value, str) else []


def _other_calls(call: ast.Call) -> Iterator[ast.AST]:
    field = "attr" if isinstance(call.func, ast.Attribute) else "id"
    name = getattr(call.func, field, "")
    if name in LOOKALIKES and (field, name) != ("id", "sum"):
        yield changed(call, func=changed(call.func, **{field: LOOKALIKES[name]}))
    if name in WRAPPERS and call.args:
        yield call.args[0]
    if name in METHODS and isinstance(call.func, ast.Attribute):
        yield call.func.value
    if len(call.args) > 1 and name not in EITHER_ORDER:
        yield changed(call, args=[call.args[1], call.args[0], *call.args[2:]])
    for keyword in call.keywords:
        yield changed(call, keywords=[other for other in call.keywords if other is not keyword])
    if name == "default_rng" and call.args:
        yield from (changed(call, args=seed) for seed in ([], [ast.Constant(0)]))


def _other_pile(name: str, tree: ast.AST) -> list[str]:
    """`X_train` for `X_val` and the reverse: the slip behind most leaks."""
    names = {getattr(node, "id", None) or getattr(node, "arg", None) or "" for node in ast.walk(tree)}
    twin = HELD_OUT.sub("train", name)
    if twin != name:
        return [twin] if twin in names else []
    return sorted(other for other in names - {name} if HELD_OUT.sub("train", other) == name)


def _can_drop(node: ast.AST, tree: ast.AST) -> bool:
    if isinstance(node, ast.Assign):
        # Without a name's only assignment the answer just fails with a NameError.
        bound = Counter(_bound(tree))
        return all(bound[name] > 1 for name in _bound(node))
    return isinstance(node, (ast.Expr, ast.AugAssign, ast.If, ast.For, ast.Break, ast.Continue, ast.Raise))


def _bound(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _describe(node: ast.AST, replacement: ast.AST, parent: ast.AST) -> str:
    def line(shown: ast.AST) -> str:
        return ast.unparse(shown).strip().partition("\n")[0]

    if isinstance(replacement, ast.Pass):
        return f"drop {line(node)}"
    if isinstance(node, (ast.Constant, ast.Name)):  # Alone, it would not show where it stands.
        node, replacement = parent, copy.deepcopy(parent, {id(node): replacement})
    return f"{line(node)} -> {line(replacement)}"
