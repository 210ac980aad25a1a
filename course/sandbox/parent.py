"""The warm parent. It forks a process for each submission, watches its memory and children, and ends it."""

import contextlib
import gc
import glob
import os
import shutil
import signal
import socket
import sys
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pathlib import Path
from typing import NoReturn

import psutil

from course.sandbox.guards import Confinement
from course.sandbox.host import Host
from course.sandbox.wire import Reply
from course.settings import Limits

WATCH_EVERY = 0.1


def _serve_student(channel: int, host: Host, confinement: Confinement) -> NoReturn:
    try:
        confinement.enter()
        os.closerange(3, channel)
        os.closerange(channel + 1, 4096)
        sys.path.append(str(confinement.scratch))
        own_pid, grader = os.getpid(), Connection(channel)
        grader.send_bytes(Reply().to_bytes())
        while True:
            reply = host.handle(grader.recv_bytes())
            if os.getpid() != own_pid:  # The student forked, and only one may answer.
                break
            grader.send_bytes(reply)
    finally:
        os._exit(1)


def _descendants(pid: int) -> list[psutil.Process]:
    """Linux can list a process's children. psutil finds them by reading every process, which is slow."""
    if not os.path.exists("/proc/thread-self/children"):
        return psutil.Process(pid).children(recursive=True)
    found, waiting = [], [pid]
    while waiting:
        for listing in glob.glob(f"/proc/{waiting.pop()}/task/*/children"):
            with contextlib.suppress(OSError):
                for child in map(int, Path(listing).read_bytes().split()):
                    with contextlib.suppress(psutil.Error):
                        found.append(psutil.Process(child))
                        waiting.append(child)
    return found


def over_limit(limits: Limits, pid: int) -> str:
    """Which limit the descendants of `pid` have passed, if any."""
    family = _descendants(pid)
    if len(family) > limits.processes:
        return f"started more than {limits.processes:g} processes"
    inherited, used = psutil.Process(pid).memory_info().rss, 0
    for member in family:
        with contextlib.suppress(psutil.Error):
            used += max(0, member.memory_info().rss - inherited)
    return f"used more than {limits.memory_mb:g} MB of memory" if used > limits.memory_mb * 2**20 else ""


def _end_family(pid: int) -> int:
    """Kill the student's process and all that it started, and give its exit code."""
    for kill in (os.killpg, os.kill):  # The second is for a process that has no group of its own yet.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            kill(pid, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-1, os.WNOHANG)
            for stray in _descendants(os.getpid()):
                with contextlib.suppress(psutil.Error):
                    stray.kill()
    return code


def empty(folder: Path) -> None:
    """Each inner folder is moved to the top first, as a student can nest them deeper than rmtree goes."""
    while entries := list(os.scandir(folder)):
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry)
                continue
            os.chmod(entry, 0o700)
            for inner in list(os.scandir(entry)):
                if inner.is_dir(follow_symlinks=False):
                    os.chmod(inner, 0o700)
                os.rename(inner, folder / os.urandom(8).hex())
            os.rmdir(entry)


def _one_student(control: Connection, host: Host, confinement: Confinement) -> None:
    channel = recv_handle(control)
    if (pid := os.fork()) == 0:
        _serve_student(channel, host, confinement)
    os.close(channel)
    cause = ""
    try:
        control.send(pid)
        while not cause and not control.poll(WATCH_EVERY):
            cause = over_limit(confinement.limits, os.getpid())
    finally:
        code = _end_family(pid)
        empty(confinement.scratch)
    control.recv()
    control.send((cause, code))


def serve(control: socket.socket, host: Host, confinement: Confinement) -> NoReturn:
    """Runs until the grader goes away, however that happens, and then clears up after both."""
    try:
        # Nothing of the grader's, not even its terminal, may pass to a student.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard in (0, 1, 2):
            os.dup2(nowhere, standard)
        gc.freeze()  # A collection in a child would otherwise copy every page.
        gc.set_threshold(700)  # Python's usual, or a student's garbage could fill their memory.
        connection = Connection(control.detach())
        while True:
            _one_student(connection, host, confinement)
    finally:
        shutil.rmtree(confinement.scratch.parent, ignore_errors=True)
        os._exit(0)
