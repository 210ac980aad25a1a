"""Stand-ins for pools of workers. Real ones need shared memory, which a student's process is denied."""

import concurrent.futures.process
import copy
import multiprocessing.pool
from types import SimpleNamespace
from typing import Any


class ThreadPool(multiprocessing.pool.Pool):
    """Python's own pool, but each task is done as it is queued. So a regrade does them in the same order."""

    copies_arguments = False

    def __init__(
        self, processes: Any = None, initializer: Any = None, initargs: Any = (), *_: Any, **__: Any
    ) -> None:
        self._state, self._pool = multiprocessing.pool.RUN, [None]
        self._cache: dict[int, Any] = {}  # The results that are awaited, by job.
        self._taskqueue = SimpleNamespace(put=lambda entry: self._work_through(*entry))
        if initializer:
            self.apply(initializer, initargs)

    def _work_through(self, tasks: Any, set_length: Any) -> None:
        tasks = list(tasks)
        for job, position, function, *given in tasks:
            try:
                args, kwargs = copy.deepcopy(given) if self.copies_arguments else given
                outcome = True, function(*args, **kwargs)
            except Exception as error:
                outcome = False, error
            self._cache[job]._set(position, outcome)
        if set_length:
            set_length(len(tasks))

    def close(self) -> None:
        return None

    join = terminate = __del__ = close


class Pool(ThreadPool):
    copies_arguments = True  # As for a worker process.


class ProcessPoolExecutor(concurrent.futures.Executor):
    def __init__(self, max_workers: Any = None, mp_context: Any = None, *args: Any, **options: Any) -> None:
        """The rest are `initializer` and `initargs`, as for a pool."""
        self._pool = Pool(max_workers, *args, **options)

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> concurrent.futures.Future[Any]:
        future: concurrent.futures.Future[Any] = concurrent.futures.Future()
        self._pool.apply_async(fn, args, kwargs, future.set_result, future.set_exception)
        return future


def install() -> None:
    vars(multiprocessing.pool).update(Pool=Pool, ThreadPool=ThreadPool)
    for module in (concurrent.futures, concurrent.futures.process):
        vars(module).update(ProcessPoolExecutor=ProcessPoolExecutor)
