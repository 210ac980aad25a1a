"""One notebook's names, and the only way in to its code: statements and answers both run through here."""

import __future__

import ast
import asyncio
import contextvars
import decimal
import functools
import inspect
import linecache
import marshal
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from IPython.core.compilerop import CachingCompiler
from IPython.core.inputtransformer2 import TransformerManager

from course.reader.model import OUTPUTS, Statement
from course.runner.patches import Patches
from course.runner.stand_ins import provide_for
from course.runner.unattended import take_over_process


class Session:
    """It takes over the process. Given a namespace, it is a guest in a process that has other work."""

    def __init__(self, setup: list[str], puzzles: list[str], namespace: dict[str, Any] | None = None) -> None:
        self.is_guest = namespace is not None
        self.namespace = take_over_process() if namespace is None else namespace
        self._puzzles, self._compiler = puzzles, CachingCompiler()
        self._compiler.flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._loop = asyncio.Runner()  # It makes its event loop at the first `await`.
        for cell in setup:
            exec(self.compile(TransformerManager().transform_cell(cell)), self.namespace)
        self.setup_names = dict(self.namespace)
        self._outputs = {name: self.namespace.get(name) for name in OUTPUTS}
        self._numbered_outputs = self.namespace.setdefault("Out", {})
        self.patches = Patches()
        self.answers: dict[str, Any] = {}  # The last function that each puzzle's name held.
        # What the last call of an answer lacked. Keeping its error would keep its generators open, and
        # closing one of scikit-learn's in the next call would count as that answer's use of the library.
        self.unknown_name: str | None = None
        # NumPy keeps its handling of errors, and decimal its precision, in the context.
        self._context = contextvars.copy_context()
        self._context.run(decimal.setcontext, decimal.getcontext().copy())

    def compile(self, source: str) -> Any:
        return self._compiler(source, self._compiler.cache(source), "exec")

    def _code_of(self, statement: Statement) -> Any:
        source, compiler = statement.source, self._compiler
        if statement.is_shown:
            expression = ast.Expression(vars(ast.parse(source).body[0])["value"])
            return compiler(expression, compiler.cache(source), "eval")  # type: ignore[arg-type]
        if "__future__" in source or compiler.flags & __future__.annotations.compiler_flag:
            return self.compile(source)  # That import changes how all later code is compiled.
        code = marshal.loads(statement.code)
        linecache.cache[code.co_filename] = (0, None, f"{source}\n".splitlines(True), code.co_filename)
        return code

    def run(self, statement: Statement) -> BaseException | None:
        """Gives back what the student's code raised. An exception from here is a fault of ours."""
        if not self.is_guest:
            provide_for(statement.source)
        self.patches.watch(statement)
        run, code, raised = eval, self._code_of(statement), None
        self.patches.apply()
        try:
            value = self._context.run(run, code, self.namespace)
            if code.co_flags & inspect.CO_COROUTINE:
                value = self._loop.run(value, context=self._context)
        except BaseException as error:
            value, raised = None, error
        self.patches.undo()
        # As in IPython, `_` follows what cells show until the student sets it.
        if value is not None and all(self.namespace.get(name) is old for name, old in self._outputs.items()):
            self._outputs = dict(zip(OUTPUTS, [value, *self._outputs.values()], strict=False))
            self.namespace.update(self._outputs)
        if value is not None and (number := statement.output_number):
            self._numbered_outputs[number] = self.namespace[f"_{number}"] = value
        self.note_answers(self._puzzles)
        return raised

    def note_answers(self, puzzles: list[str]) -> None:
        self.answers |= {name: self.namespace[name] for name in puzzles if callable(self.namespace.get(name))}

    def reseed(self) -> None:
        """So that a regrade gives the same score."""
        random.seed(0)
        np.random.seed(0)

    def answer(self, puzzle: str) -> Callable[..., Any] | None:
        """The student's function, which runs with their changes to the libraries."""
        if (function := self.answers.get(puzzle)) is None:
            return None

        @functools.wraps(function, updated=())
        def call(*args: Any, **kwargs: Any) -> Any:
            self.unknown_name = None
            self.patches.apply()
            try:
                result = self._context.copy().run(function, *args, **kwargs)
            except BaseException as error:
                self.patches.undo()
                self.unknown_name = error.name if isinstance(error, NameError) else None
                raise
            self.patches.undo()
            if hasattr(type(result), "fit"):  # Fitting their model runs their code too. The caller undoes it.
                self.patches.apply()
            return result

        return call
