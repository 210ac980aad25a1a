"""A worker process: it warms up, forks the students' parent, and only then learns any secret."""

import contextlib
import gc
import os
import signal
import socket
import sys
import traceback
import warnings
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from course.files import write_files
from course.lab import case_seed
from course.runner.session import Session
from course.sandbox import parent as warm_parent
from course.sandbox.guards import Confinement
from course.sandbox.host import Host
from course.sandbox.warm import warm_up


def _start_parent(engine: Connection, home: Path) -> Connection:
    warm_up()
    lab, guards = engine.recv()
    os.environ[case_seed.VARIABLE] = lab.case_seed
    write_files(home / "data" / "lab", lab.lab_files)
    sys.path.insert(0, str(home / "data" / "lab"))
    session = Session(lab.setup, lab.puzzles)
    ours, theirs = socket.socketpair()
    if os.fork() == 0:
        try:
            ours.close()
            engine.close()
            confinement = Confinement(guards, lab.limits, home / "scratch", home / "data", lab.root)
            warm_parent.serve(theirs, Host(session, lab.limits), confinement)
        except BaseException:
            traceback.print_exc()
        os._exit(1)
    theirs.close()
    return Connection(ours.detach())


def _too_slow(*_: Any) -> NoReturn:
    raise TimeoutError("the grader's own code ran too long; look for an endless loop in it")


def _serve(engine: Connection, home: Path) -> None:
    parent = _start_parent(engine, home)

    import pandas as pd

    from course.grading.plugin import Graders
    from course.grading.submission import grade_submission

    bundle = engine.recv()
    write_files(home / "data", bundle.open_files)
    write_files(home / "graders" / bundle.lab, bundle.graders)
    write_files(home / "solutions", {"reference.py": bundle.reference})
    signal.signal(signal.SIGPROF, _too_slow)
    allowance = 60 + max(map(bundle.seconds, bundle.outline.puzzles), default=0)

    def piles() -> dict[str, pd.DataFrame]:
        return {name: pd.DataFrame(columns) for name, columns in bundle.piles.items()}

    def grade_all(graders: Graders) -> None:
        graders.explaining = bundle.explaining
        gc.freeze()
        while True:
            job = engine.recv()
            signal.setitimer(signal.ITIMER_PROF, allowance, allowance)
            engine.send(grade_submission(bundle, graders, parent, *job))

    Graders(home / "graders" / bundle.lab, home / "solutions" / "reference.py", piles, grade_all).serve()


def main(descriptor: str, home: str) -> NoReturn:
    engine = Connection(int(descriptor))
    warnings.simplefilter("ignore")
    try:
        _serve(engine, Path(home))
    except BaseException:
        with contextlib.suppress(OSError):
            engine.send(traceback.format_exc())
    os._exit(1)
