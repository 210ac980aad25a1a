"""The namespace that a submission starts in: IPython's, with nobody at the keyboard."""

import builtins
import getpass
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

# These install, wait for a person, need a front end, or would wipe the answers.
SKIPPED_MAGICS = """
    pip conda mamba micromamba uv matplotlib gui load_ext reload_ext autoreload aimport config debug pdb
    edit timeit reset reset_selective xdel cd bash sh script sx system
""".split()


def _nothing(*_: Any, **__: Any) -> None:
    return None


SILENT = {"input": lambda *_, **__: "", "display": _nothing}
NO_PROGRAMS = {"system": _nothing, "getoutput": lambda *_, **__: SList(), "enable_gui": _nothing}


def take_over_process() -> dict[str, Any]:
    """For a process of the submission's own."""
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    vars(shell).update(NO_PROGRAMS)
    for magics in shell.magics_manager.magics.values():
        magics.update(dict.fromkeys(SKIPPED_MAGICS, _nothing))
    shell.user_ns.update(exit=sys.exit, quit=sys.exit)
    vars(builtins).update(SILENT)
    vars(getpass).update(getpass=SILENT["input"])
    sys.breakpointhook = _nothing
    return shell.user_ns


def guest_module() -> ModuleType:
    """For a process that is shared with the student's running notebook, which must stay as it is."""
    main = ModuleType("__main__")
    shell = SimpleNamespace(run_line_magic=_nothing, run_cell_magic=_nothing, **NO_PROGRAMS)
    vars(main).update(SILENT, exit=sys.exit, quit=sys.exit, get_ipython=lambda: shell)
    return main
