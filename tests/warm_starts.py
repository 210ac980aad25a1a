"""Starts grading workers, kernels and nbval by forking a template process that has imported their libraries.

The tests start hundreds of these, and each would spend two seconds on the same imports. A forked one is still
a child of its caller, with the command, variables, folder and open files that the caller gave to `Popen`.
A kernel gets only libraries ahead. A worker gets what it does anyway before it is told its lab.

These start cold, as they do for a user: whatever runs with a PYTHONPATH or in another environment, whatever
a new `course` process starts, and everything in a test that uses the `cold_start` fixture.
"""

import atexit
import ctypes
import fcntl
import gc
import inspect
import json
import logging
import os
import pkgutil
import re
import runpy
import socket
import subprocess
import sys
import tempfile
import threading
from types import ModuleType, SimpleNamespace
from unittest import mock

SCIENCE = [
    "pandas",
    "sklearn.feature_extraction.text",
    "sklearn.feature_selection",
    "sklearn.linear_model",
    "sklearn.model_selection",
    "sklearn.neighbors",
    "sklearn.pipeline",
]
KERNEL = ["ipykernel.ipkernel", "ipykernel.debugger"]
NBVAL = "nbval.plugin"
# What to import or call ahead, by a pattern in the command. A guarded process gets only what it would have
# before its guards are up, so the tests still show what can be imported behind them.
LIBRARIES = {
    "course.grading.worker": ["course.grading.worker", "course.sandbox.warm:warm_up"],
    "course.assignments.kernel": KERNEL,
    f"ipykernel_launcher|{NBVAL}": [
        *SCIENCE,
        *KERNEL,
        "ipywidgets",
        "matplotlib.pyplot",
        "nbformat",
        "pytest",
    ],
}
READ_AT_IMPORT = re.compile(r"PYTHON|LD_|MALLOC_|JOBLIB_|MPL|.*_THREADS$")
SET_BY_IPYKERNEL = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",
}
PR_SET_CHILD_SUBREAPER = 36
LONGEST_REQUEST, MOST_FILES = 2**17, 16
PYTHON = sys.executable

_start_cold = subprocess.Popen._execute_child
_templates = {}  # A socket to each, by the JSON of its flags, variables and libraries.
_lock = threading.Lock()
_owner = None


def turn_on():
    global _owner
    if sys.platform == "linux":
        _owner = os.getpid()  # A process that a test forks could not adopt the templates' children.
        subprocess.Popen._execute_child = _start


def turned_off():
    return mock.patch.object(subprocess.Popen, "_execute_child", _start_cold)


def _start(popen, *arguments):
    call = SimpleNamespace(**inspect.signature(_start_cold).bind(popen, *arguments).arguments)
    words = list(map(os.fsdecode, call.args)) if isinstance(call.args, list | tuple) else []
    variables = dict(os.environ if call.env is None else call.env)
    libraries = next((names for sign, names in LIBRARIES.items() if re.search(sign, " ".join(words))), None)
    position = next((index for index, word in enumerate(words) if word in ("-c", "-m")), None)
    is_ordinary = os.getpid() == _owner and "PYTHONPATH" not in variables and not call.preexec_fn
    if not (libraries and position and words[0] == PYTHON and is_ordinary):
        return _start_cold(popen, *arguments)

    streams = (call.p2cread, call.c2pwrite, call.errwrite)
    files = {number: number if given == -1 else given for number, given in enumerate(streams)}
    files |= {number: number for number in call.pass_fds}
    request = {
        "command": words[position:],
        "variables": variables,
        "folder": os.path.abspath(call.cwd or "."),
        "files": list(files),
        "new_session": call.start_new_session,
    }
    early = {name: value for name, value in sorted(variables.items()) if READ_AT_IMPORT.match(name)}
    kind = json.dumps([words[1:position], early, libraries])
    with _lock:
        if kind not in _templates:
            _templates[kind] = _new_template(kind)
        popen.pid = _adopt(_templates[kind], request, list(files.values()))
    popen._child_created = True
    popen._close_pipe_fds(
        call.p2cread, call.p2cwrite, call.c2pread, call.c2pwrite, call.errread, call.errwrite
    )


def _new_template(kind):
    flags, variables, _ = json.loads(kind)
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    code = f"__file__ = {__file__!r}; exec(open(__file__).read()); be_template({theirs.fileno()})"
    with theirs, tempfile.TemporaryFile() as log:
        ours.send(kind.encode())
        process = subprocess.Popen(
            [PYTHON, *flags, "-c", code],
            env=SET_BY_IPYKERNEL | variables,
            cwd="/",
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
        )
        atexit.register(process.wait)
        atexit.register(ours.close)
        atexit.register(ours.shutdown, socket.SHUT_RDWR)
        theirs.close()
        is_ready = ours.recv(1)
        log.seek(0)
        said = log.read().decode()
    assert is_ready and not said, f"Importing the libraries failed, or a notebook would show this:\n{said}"
    return ours


def _adopt(template, request, files):
    """The new process is forked twice, and Linux hands the orphan to its nearest ancestor that asks."""
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        socket.send_fds(template, [json.dumps(request).encode()], files)
        return int(template.recv(LONGEST_REQUEST))
    finally:
        prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


def be_template(descriptor):
    caller = socket.socket(fileno=descriptor)
    kind = caller.recv(LONGEST_REQUEST).decode()
    sys.modules["rfc3987_syntax"] = None
    gc.disable()
    # On a new machine, Matplotlib announces its one search for fonts.
    with mock.patch.object(logging.getLogger("matplotlib.font_manager"), "disabled", True):
        for found in map(pkgutil.resolve_name, json.loads(kind)[2]):
            if callable(found):
                found()
    gc.freeze()
    gc.enable()
    caller.send(b"!")
    _serve(caller, kind)


def _serve(caller, kind):
    """Ends when the caller does. Each new process leaves the loop, runs its command and exits."""
    while True:
        message, files, *_ = socket.recv_fds(caller, LONGEST_REQUEST, MOST_FILES)
        if not message:
            os._exit(0)
        reading, writing = os.pipe()
        if (between := os.fork()) == 0:
            break
        for descriptor in (*files, writing):
            os.close(descriptor)
        os.waitpid(between, 0)
        with open(reading, "rb") as pipe:
            caller.send(pipe.read())
    parent = os.getpid()
    if os.fork():
        os._exit(0)
    while os.getppid() == parent:
        os.sched_yield()
    request = SimpleNamespace(**json.loads(message))
    if request.new_session:
        os.setsid()
    os.write(writing, str(os.getpid()).encode())
    caller.detach()
    _take_over(request, files)
    if NBVAL in " ".join(request.command):
        _become_caller(kind)
    _exit(_run(*request.command))


def _take_over(request, files):
    """Leaves this process with the request's files, folder and variables, and no others."""
    above = max(request.files) + 1
    copies = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, above) for descriptor in files]
    os.closerange(3, above)
    for copy, number in zip(copies, request.files, strict=True):
        os.dup2(copy, number)
    os.closerange(above, os.sysconf("SC_OPEN_MAX"))
    os.chdir(request.folder)
    os.environ.clear()
    os.environ.update(request.variables)
    tempfile.tempdir = None
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()  # Unseeded code must still differ from one process to the next.


def _become_caller(kind):
    """nbval starts a kernel in its turn, so a fork of this process becomes the template for that."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    if os.fork() == 0:
        ours.close()
        _serve(theirs, kind)
    theirs.close()
    _templates[kind] = ours
    turn_on()


def _run(flag, target, *arguments):
    """Returns the exit code."""
    sys.argv = [flag, *arguments]
    sys.modules["warm_starts"], sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        if flag == "-m":
            runpy.run_module(target, run_name="__main__", alter_sys=True)
        else:
            exec(compile(target, "<string>", "exec"), vars(sys.modules["__main__"]))
    except SystemExit as end:
        if isinstance(end.code, int | None):
            return end.code or 0
        raise
    return 0


def _exit(code):
    """As Python does, but without taking thousands of modules apart."""
    threading._shutdown()
    atexit._run_exitfuncs()
    for stream in (sys.__stdout__, sys.__stderr__):
        stream.flush()
    os._exit(code)
