"""Lifts the known answers out of grader files, each with all that it uses, without running the files."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from course.authoring.mutants import changed
from course.errors import CourseError
from course.reader.names import global_names


@dataclass(frozen=True)
class KnownAnswer:
    puzzle: str
    function: str  # Its name in the grader file.
    code: str  # For the answer cell: renamed to the puzzle, below the imports and helpers that it uses.
    misconception: str | None = None  # None for a right answer.
    advice: str = ""
    when: str | None = None


def _is_mark(decorator: ast.expr) -> bool:
    return ast.unparse(getattr(decorator, "func", decorator)).rpartition(".")[2] in ("wrong", "right")


class GraderStatement:
    """One at the top of a file. Its @wrong and @right decorators are taken off, and kept as `marks`."""

    def __init__(self, node: Any) -> None:
        decorators = getattr(node, "decorator_list", [])
        self.marks = [decorator for decorator in decorators if _is_mark(decorator)]
        node.decorator_list = [decorator for decorator in decorators if not _is_mark(decorator)]
        self.node, self.source = node, ast.unparse(node)
        names = global_names(self.source)
        self.sets, self.reads = names.sets, names.reads
        self.is_import = isinstance(node, (ast.Import, ast.ImportFrom))


class Module:
    """A grader, or a helper file beside it."""

    def __init__(self, path: Path) -> None:
        try:
            text = path.read_text(encoding="utf-8-sig")
            compile(text, str(path), "exec", dont_inherit=True)
        except FileNotFoundError:
            raise CourseError(f"{path} is absent. Write that grader: see writing-a-puzzle.md.") from None
        except SyntaxError as error:
            raise CourseError(f"{path}: {error.msg}. Fix line {error.lineno}.") from None
        except ValueError:
            raise CourseError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
        self.path, self.statements = path, list[GraderStatement]()
        for node in ast.parse(text).body:
            if isinstance(node, (ast.Import, ast.ImportFrom)):  # An answer takes only the names that it uses.
                self.statements += [GraderStatement(changed(node, names=[alias])) for alias in node.names]
            else:
                self.statements.append(GraderStatement(node))

    def value(self, expression: ast.expr) -> Any:
        """Of an expression at the top level. Only the statements that it uses are run."""
        source, namespace = ast.unparse(expression), dict[str, Any]()
        needed = self.needs(global_names(source).reads)
        try:
            exec("\n".join(statement.source for statement in needed), namespace)
            return eval(source, namespace)
        except Exception as error:
            raise CourseError(f"{self.path}: {error!r}. Fix line {expression.lineno}.") from None

    def needs(self, wanted: set[str], above: tuple[Path, ...] = ()) -> list[GraderStatement]:
        """The statements that make the `wanted` names, in the file's order."""
        found: set[GraderStatement] = set()
        while more := {statement for statement in self.statements if statement.sets & wanted} - found:
            found |= more
            wanted = wanted.union(*(statement.reads for statement in more))
        needed = []
        for statement in sorted(found, key=self.statements.index):
            needed += self._for_students(statement, above) if statement.is_import else [statement]
        return list({statement.source: statement for statement in needed}.values())

    def _for_students(self, statement: GraderStatement, above: tuple[Path, ...]) -> list[GraderStatement]:
        """An import, or the code that it stands for."""
        (alias,) = statement.node.names
        module = getattr(statement.node, "module", alias.name) or ""
        beside = self.path.with_name(f"{module}.py")
        if beside.is_file() and isinstance(statement.node, ast.ImportFrom) and beside not in above:
            renaming = ast.parse(f"{alias.asname} = {alias.name}" if alias.asname else "").body
            return [*Module(beside).needs({alias.name}, (*above, self.path)), *map(GraderStatement, renaming)]
        if beside.is_file() or (module.startswith("course.") and not module.startswith("course.lab")):
            fix = f"Write `from {module} import ...`" if beside.is_file() else "Do without it"
            raise CourseError(
                f"{self.path}, line {statement.node.lineno}: a known answer uses {alias.name}, which a "
                f"student cannot import. {fix}."
            )
        return [statement]


class _Rename(ast.NodeTransformer):
    def __init__(self, names: dict[str, str]) -> None:
        self.names = names

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id == "reference":
            return ast.Name(self.names.get(f"reference.{node.attr}", node.attr), node.ctx)
        return self.generic_visit(node)

    def generic_visit(self, node: ast.AST) -> ast.AST:
        for field in ("id", "arg") if isinstance(node, (ast.Name, ast.arg)) else ("name",):
            if not isinstance(node, ast.alias) and (old := getattr(node, field, None)) in self.names:
                setattr(node, field, self.names[old])
        return super().generic_visit(node)


def _renamed(source: str, names: dict[str, str]) -> str:
    return ast.unparse(_Rename(names).visit(ast.parse(source)))


def _excerpt(grader: Module, function: str, puzzle: str, reference: str, taken: set[str]) -> str:
    """`function` as an answer to `puzzle`. Helpers give way to the `taken` names."""
    original = f"usual_{puzzle}"  # For a known answer that builds on the reference of its own puzzle.
    names = {f"reference.{puzzle}": original}
    imports, definitions = [], []
    for statement in grader.needs({function}):
        if not statement.is_import:
            definitions.append(statement.source)
            names |= {name: f"{name}_for_{puzzle}" for name in statement.sets & taken}
        elif statement.source.startswith("from reference "):
            (alias,) = statement.node.names
            names[alias.asname or alias.name] = original if alias.name == puzzle else alias.name
        elif statement.source != "import reference":
            imports.append(statement.source)
    definitions = [_renamed(source, names | {function: puzzle}) for source in definitions]
    if original in global_names("\n".join(definitions)).reads:
        definitions.insert(0, _renamed(reference, {puzzle: original}))
    return "\n\n\n".join(filter(None, ["\n".join(imports), *definitions]))


def _arguments(grader: Module, mark: ast.expr) -> list[Any]:
    """Those of a @wrong, in their order. A @right has none."""
    if not isinstance(mark, ast.Call):
        return []
    given = dict(zip(("name", "advice"), mark.args, strict=False)) | {k.arg: k.value for k in mark.keywords}
    return [grader.value(given[name]) for name in ("name", "advice", "when") if name in given]


def known_in(paths: Mapping[str, Path], references: Mapping[str, str]) -> list[KnownAnswer]:
    """The @wrong and @right answers in a lab's graders, by puzzle. Any of them can share a notebook."""
    graders = {puzzle: Module(path) for puzzle, path in paths.items()}
    known = []
    for puzzle, grader in graders.items():
        elsewhere = (one for other in graders.values() if other is not grader for one in other.statements)
        taken = set(references).union(*(one.sets for one in elsewhere if not one.is_import))
        for statement in grader.statements:
            for mark in statement.marks:
                code = _excerpt(grader, statement.node.name, puzzle, references[puzzle], taken)
                known.append(KnownAnswer(puzzle, statement.node.name, code, *_arguments(grader, mark)))
    return known
