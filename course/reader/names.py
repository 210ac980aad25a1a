"""The global names that statements set and read, and so the statements that an answer uses.

This chooses the code that feedback shows and that a digest covers, and it can earn an answer another try.
It never keeps a statement of the student's from running.
"""

import ast
import builtins
import re
import symtable
from collections import defaultdict
from collections.abc import Collection, Sequence

from course.reader.model import OUTPUTS, Names, Statement

# With these, names are set, read or assigned by a string.
BY_STRING = re.compile(r"\b(eval|exec|globals|vars|[sd]e[tl]attr|__dict__|patch|sys\.modules)\b")
IN_A_COROUTINE = re.compile(r"\b(await|async)\b ?")


def _root(node: ast.AST) -> set[str]:
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return {node.id} if isinstance(node, ast.Name) else set()


def _is_own_field(node: ast.Attribute, names: Names) -> bool:
    """As in `self.k = k`, or `X.data = ...` on a local table. Watching the libraries for these is slow."""
    root = _root(node)
    return root == {"self"} or (node.attr in ("data", "columns", "index", "name") and not root & names.reads)


def _note_symbols(table: symtable.SymbolTable, names: Names, is_top: bool = True) -> None:
    for symbol in table.get_symbols():
        name, is_set = symbol.get_name(), symbol.is_assigned() or symbol.is_imported()
        # A class body reads a global of the same name until it has set its own.
        if symbol.is_referenced() and (is_top or symbol.is_global() or isinstance(table, symtable.Class)):
            names.reads.add(name)
        if is_set and (is_top or symbol.is_declared_global()):
            names.sets.add(name)
            if symbol.is_namespace() or symbol.is_imported():
                names.functions.add(name)
    for child in table.get_children():
        _note_symbols(child, names, is_top=False)


def global_names(source: str) -> Names:
    """Those that Python's own table of symbols shows it to read and set."""
    names = Names()
    _note_symbols(symtable.symtable(IN_A_COROUTINE.sub("", source), "<answer>", "exec"), names)
    return names


def names_in(statement: ast.stmt, source: str) -> Names:
    names, by_string = global_names(source), BY_STRING.search(source)
    match statement:
        case ast.Assign(value=ast.Lambda()):
            names.functions |= names.sets
        case ast.Assign([ast.Name(name)], ast.Call(args=[ast.Name(wrapped)])) if name == wrapped:
            names.functions.add(name)  # As in `idf = cache(idf)`.
    for node in ast.walk(statement):
        if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
            names.changes |= _root(node)
            if isinstance(node, ast.Attribute) and not _is_own_field(node, names):
                names.attributes.add(node.attr)
        elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
            if isinstance(call.func, ast.Attribute):
                names.changes |= _root(call)
            if _root(call).isdisjoint(["print", "display"]):
                names.changes.update(*map(_root, call.args))
        elif isinstance(node, ast.Import):
            names.imports.update(alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names.imports.add((node.module or "").partition(".")[0])
        elif by_string and isinstance(node, ast.Constant) and isinstance(node.value, str):
            words = re.findall(r"\w+", node.value)[:50]
            for group in (names.reads, names.changes, names.attributes):
                group.update(words)
            if "exec" in names.reads:
                names.sets.update(re.findall(r"(?m)^def (\w+)", node.value))
    return names


class NameIndex:
    """Statements are known by their position in the list."""

    def __init__(
        self, statements: Sequence[Statement], puzzles: Collection[str], setup: Collection[str]
    ) -> None:
        self._statements, self._given = statements, {*setup, *vars(builtins)}
        self.setters: dict[str, list[int]] = defaultdict(list)
        self._changers: dict[str, list[int]] = defaultdict(list)
        for at, statement in enumerate(statements):
            if statement.is_given:
                continue
            for name in statement.names.sets:
                self.setters[name].append(at)
            for name in statement.names.changes if statement.kind == "other" else ():
                self._changers[name].append(at)
        shown = [at for at, one in enumerate(statements) if one.is_shown]
        for name in OUTPUTS:
            self.setters[name] = self.setters[name] or shown
        for puzzle in puzzles:
            # Scratch work such as `idf = idf(counts)` is no definition.
            defining = [at for at in self.setters[puzzle] if puzzle in statements[at].names.functions]
            self.setters[puzzle] = defining or self.setters[puzzle]
            self._changers[puzzle] = [at for at in self._changers[puzzle] if statements[at].names.attributes]

    def _behind(self, name: str, moment: int, *, latest: bool) -> list[int]:
        """What may have made `name`, down to `moment`. If `latest`, a definition hides those above it."""
        statements, setters = self._statements, self.setters[name]
        if not (setters or self._changers[name]):  # Most are builtins, or from the setup.
            return []
        above = [at for at in setters if at < moment]
        own = [at for at in above if not statements[at].explores]
        chosen = own or ([] if name in self._given else above or setters)
        is_module = name in self._given or chosen and all(statements[at].kind == "import" for at in chosen)
        changers = [] if is_module else [at for at in self._changers[name] if at < moment]
        changers = [at for at in changers if not (own and statements[at].explores)]
        start = max((at for at in chosen if latest and statements[at].kind == "definition"), default=0)
        return [at for at in chosen + changers if at >= start]

    def uses(self, names: Collection[str], moment: int, but_not: Collection[str] = ()) -> set[int]:
        """What these names rest on when the statements above `moment` have run. It stops at `but_not`."""
        used, waiting = set[int](), [(name, True) for name in names]
        seen = set(waiting)
        for name, latest in waiting:
            for at in set(self._behind(name, moment, latest=latest)) - used:
                used.add(at)
                statement = self._statements[at]
                reads = statement.names.reads.difference(but_not)
                new = {(read, statement.kind == "definition") for read in reads} - seen
                seen |= new
                waiting += new
        return used
