"""Which guards this system has, and putting a student's process behind them."""

import contextlib
import ctypes
import os
import resource
import signal
import struct
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from course import STUDENT_MODULES, STUDENT_PACKAGES
from course.sandbox import landlock, seccomp
from course.sandbox.landlock import libc_call
from course.settings import Limits

PACKAGE = Path(__file__).resolve().parents[1]
# What the loader, the clock and the libraries' own look at the processor read.
SYSTEM = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /etc/ld.so.cache /etc/localtime /usr/share/zoneinfo
    /usr/share/fonts /dev/urandom /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
    /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu
""".split()
STUDENT_USER = "HELD_OUT_STUDENT_USER"  # Set by course.gradescope.user, once the secrets are closed to it.
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 1, 36, 38
CAPABILITIES_VERSION, CAP_DAC_READ_SEARCH = 0x20080522, 1 << 2


@dataclass(frozen=True)
class Guards:
    landlock: int  # Its version, or 0.
    seccomp: bool
    user: int = 0  # Without Landlock: the user id that students' code gets, in a container prepared for that.

    @classmethod
    def of_this_system(cls) -> "Guards":
        version = landlock.version()
        return cls(version, seccomp.available(), 0 if version else int(os.environ.get(STUDENT_USER, 0)))

    @property
    def off(self) -> list[str]:
        on = {
            "files": self.landlock or self.user,
            "file attributes": self.seccomp or self.user,
            "network": self.seccomp,
            "signals": self.seccomp or self.user or self.landlock >= landlock.SCOPES_SINCE,
        }
        return [name for name, works in on.items() if not works]


def _library_folders() -> set[Path]:
    folders = [*SYSTEM, sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib")]
    folders += [os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
    # Other entries of sys.path may be a checkout or a course folder.
    folders += [entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]
    return {Path(folder).resolve() for folder in folders if os.path.exists(folder)}


def _without(path: Path, hidden: list[Path]) -> Iterator[Path]:
    """Paths that together cover `path`, less the hidden folders. Landlock has no rule that denies."""
    if path in hidden or path.is_symlink():
        return
    if any(secret.is_relative_to(path) for secret in hidden):
        for child in path.iterdir():
            yield from _without(child, hidden)
    else:
        yield path


def become(user: int) -> None:
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)


class Confinement:
    """Prepared once, then entered by each student's process before it reads any of their code."""

    def __init__(self, guards: Guards, limits: Limits, scratch: Path, data: Path, course: Path) -> None:
        self.guards, self.limits, self.scratch, self.data = guards, limits, scratch, data
        self._in_use = psutil.Process().memory_info().vms
        is_shared = guards.seccomp and guards.landlock >= landlock.SCOPES_SINCE
        self._filter = seccomp.program(own_pid=None) if is_shared else None
        if guards.landlock:
            # An installed package holds the graders and solutions, right among the libraries.
            hidden = [PACKAGE, course.resolve(), scratch.resolve().parent]
            libraries = _library_folders()
            readable = [path for folder in libraries for path in _without(folder, hidden)]
            listable = [folder for folder in libraries if folder == PACKAGE.parent]
            readable += [*(PACKAGE / name for name in (*STUDENT_PACKAGES, *STUDENT_MODULES)), data]
            readable.append(Path("/proc/self"))  # scikit-learn looks up its libraries there.
            self.rules = landlock.rules_for(readable, listable, scratch)
        if sys.platform == "linux":
            libc_call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Orphans come to us, to be counted.

    def enter(self) -> None:
        if os.getsid(0) != os.getpid():  # Jupyter starts a kernel in a session of its own.
            os.setsid()
        os.chdir(self.scratch)
        self._limit_resources()
        if sys.platform == "linux":
            libc_call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
            if self.guards.user:
                self._hand_over_folders()
                become(self.guards.user)
            elif os.geteuid() == 0:
                self._give_up_root_powers()
            libc_call("prctl", PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)
        if self.guards.landlock:
            landlock.enter(self.guards.landlock, self.rules)
        if self.guards.seccomp:
            seccomp.enter(self._filter or seccomp.program(os.getpid()))

    def _hand_over_folders(self) -> None:
        """The worker's other folders, which hold the graders, stay closed."""
        self.scratch.parent.chmod(0o711)
        os.chown(self.scratch, self.guards.user, self.guards.user)
        for path in (self.data, *self.data.rglob("*")):
            path.chmod(0o755)

    def _limit_resources(self) -> None:
        for kind, most in (
            (resource.RLIMIT_AS, self._in_use + int(self.limits.memory_mb * 2**20)),
            (resource.RLIMIT_FSIZE, int(self.limits.file_mb * 2**20)),
            (resource.RLIMIT_CORE, 0),
        ):
            # Refused if a lower limit holds, and for memory on macOS, where the parent's watch remains.
            with contextlib.suppress(ValueError):
                resource.setrlimit(kind, (most, most))

    @staticmethod
    def _give_up_root_powers() -> None:
        """All but reading, which Python under another user's home needs. Landlock still bounds that."""
        header = struct.pack("Ii", CAPABILITIES_VERSION, 0)
        held = ctypes.create_string_buffer(24)
        libc_call("capget", header, held)
        keep = struct.unpack_from("I", held)[0] & CAP_DAC_READ_SEARCH
        libc_call("capset", header, struct.pack("6I", keep, keep, 0, 0, 0, 0))
