"""A system-call filter for what Landlock leaves open: sockets, other processes and files' attributes."""

import ctypes
import errno
import os
import platform
import struct
import sys

from course.sandbox.landlock import libc_call

ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
Numbers = tuple[int, int | None]  # On x86_64 and on aarch64.

# fmt: off
DENIED: dict[str, Numbers] = {
    # The network, and what could stand in for it.
    "socket": (41, 198), "connect": (42, 203), "bind": (49, 200), "io_uring_setup": (425, 425),
    # Reaching into another process.
    "ptrace": (101, 117), "process_vm_readv": (310, 270), "process_vm_writev": (311, 271),
    "pidfd_getfd": (438, 438), "perf_event_open": (298, 241), "bpf": (321, 280),
    # Leaving the process group, which is ended as one.
    "setsid": (112, 157), "setpgid": (109, 154), "unshare": (272, 97), "setns": (308, 268),
    # Stores that outlive the process, or that the memory limit misses.
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195), "semget": (64, 190), "semop": (65, 193),
    "semctl": (66, 191), "semtimedop": (220, 192), "msgget": (68, 186), "msgsnd": (69, 189),
    "msgrcv": (70, 188), "msgctl": (71, 187), "mq_open": (240, 180), "mq_unlink": (241, 181),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219), "memfd_create": (319, 279),
    # Ways to files that some versions of Landlock do not see.
    "truncate": (76, 45), "openat2": (437, 437), "open_by_handle_at": (304, 265),
    "inotify_add_watch": (254, 27), "fanotify_mark": (301, 263),
}
# These report success and do nothing, so that shutil.copy works in the scratch folder.
IGNORED: dict[str, Numbers] = {
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7), "setxattrat": (463, 463),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "removexattrat": (466, 466), "file_setattr": (469, 469),
    "setpriority": (141, 140), "sched_setparam": (142, 118), "sched_setscheduler": (144, 119),
    "sched_setaffinity": (203, 122), "sched_setattr": (314, 274), "ioprio_set": (251, 30),
}
SIGNALS: dict[str, Numbers] = {
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131), "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240), "pidfd_send_signal": (424, 424),
}
SOCKETPAIR, PRLIMIT, FCNTL, IOCTL = (53, 199), (302, 261), (72, 25), (16, 29)
OPEN, OPENAT = (2, None), (257, 56)
# fmt: on

LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
ALLOW, PRETEND, REFUSE = 0x7FFF0000, 0x00050000, 0x00050000 | errno.EPERM
PR_SET_SECCOMP, FILTER_MODE = 22, 2
F_SETOWN, F_SETOWN_EX, FIOSETOWN, SIOCSPGRP = 8, 15, 0x8901, 0x8902
WHOLE = 0xFFFFFFFF


def available() -> bool:
    if sys.platform != "linux" or platform.machine() not in ARCHITECTURES or sys.maxsize < 2**32:
        return False
    try:
        libc_call("prctl", PR_SET_SECCOMP, FILTER_MODE, None, 0, 0)
    except OSError as error:
        return error.errno == errno.EFAULT  # The kernel went as far as to read the missing filter.
    return False


def _step(code: int, value: int, yes: int = 0, no: int = 0) -> bytes:
    return struct.pack("HBBI", code, yes, no, value)


def _on_argument(
    position: int, values: list[int], then: int, otherwise: int, mask: int = WHOLE
) -> list[bytes]:
    tests = [_step(IF_EQUAL, value, yes=len(values) - i) for i, value in enumerate(values)]
    return [
        _step(LOAD, 16 + 8 * position),
        _step(AND, mask),
        *tests,
        _step(RETURN, otherwise),
        _step(RETURN, then),
    ]


def program(own_pid: int | None) -> bytes:
    """`own_pid` is for kernels whose Landlock cannot guard signals: a process may then signal only itself."""
    column, architecture = ARCHITECTURES[platform.machine()]
    rules: list[tuple[Numbers, list[bytes]]] = [(call, [_step(RETURN, REFUSE)]) for call in DENIED.values()]
    rules += [(call, [_step(RETURN, PRETEND)]) for call in IGNORED.values()]
    truncates_unwritable = ([os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE], REFUSE, ALLOW, os.O_TRUNC | os.O_ACCMODE)
    rules += [
        (SOCKETPAIR, _on_argument(1, [1], ALLOW, REFUSE, mask=0xF)),  # A datagram pair could send anywhere.
        (PRLIMIT, _on_argument(0, [0], ALLOW, REFUSE)),
        (OPEN, _on_argument(1, *truncates_unwritable)),
        (OPENAT, _on_argument(2, *truncates_unwritable)),
    ]
    if own_pid:
        rules += [(call, _on_argument(0, [own_pid], ALLOW, REFUSE)) for call in SIGNALS.values()]
        rules += [(FCNTL, _on_argument(1, [F_SETOWN, F_SETOWN_EX], REFUSE, ALLOW))]
        rules += [(IOCTL, _on_argument(1, [FIOSETOWN, SIOCSPGRP], REFUSE, ALLOW))]

    # Other calling conventions number their calls differently, so they are refused whole.
    steps = [_step(LOAD, 4), _step(IF_EQUAL, architecture, yes=1), _step(RETURN, REFUSE)]
    steps += [_step(LOAD, 0), _step(IF_AT_LEAST, 0x40000000, no=1), _step(RETURN, REFUSE)]
    for numbers, body in rules:
        if (number := numbers[column]) is not None:
            steps += [_step(IF_EQUAL, number, no=len(body)), *body]
    return b"".join([*steps, _step(RETURN, ALLOW)])


def enter(steps: bytes) -> None:
    code = ctypes.create_string_buffer(steps)
    header = struct.pack("HP", len(steps) // len(_step(RETURN, ALLOW)), ctypes.addressof(code))
    libc_call("prctl", PR_SET_SECCOMP, FILTER_MODE, header, 0, 0)
