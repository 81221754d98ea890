"""The thread that makes one connection's calls, in the order in which tasks ask for them."""

import _thread
import asyncio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from _lions_sqlite import Database

STACK_BYTES = 256 * 1024


class _Job:
    def __init__(self, call: "Callable[[], Any]") -> None:
        self.call = call
        self.finished = asyncio.ThreadSafeFlag()
        self.is_cancelled = False
        self.result: Any = None
        self.error: BaseException | None = None


class Worker:
    def __init__(self) -> None:
        self.database: Database | None = None  # on which a cancellation acts
        self._jobs: list[_Job | None] = []  # None ends the thread.
        self._running: _Job | None = None
        self._guard = _thread.allocate_lock()  # so that a cancellation cannot reach the next job
        self._news = _thread.allocate_lock()  # is released when there may be a job
        former_bytes = _thread.stack_size(STACK_BYTES)
        try:
            _thread.start_new_thread(self._work, ())
        finally:
            _thread.stack_size(former_bytes)

    def _work(self) -> None:
        while True:
            while not self._jobs:
                self._news.acquire()
            if (job := self._jobs.pop(0)) is None:
                return
            self._do(job)

    def _do(self, job: _Job) -> None:
        self._running = job
        try:
            if not job.is_cancelled:
                job.result = job.call()
        except BaseException as error:
            job.error = error
        with self._guard:
            self._running = None
            if self.database:
                self.database.set_cancelled(False)
        job.finished.set()

    def _submit(self, job: "_Job | None") -> None:
        self._jobs.append(job)
        if self._news.locked():
            self._news.release()

    def _cancel(self, job: _Job) -> None:
        with self._guard:
            job.is_cancelled = True
            if self._running is job and self.database:
                self.database.set_cancelled(True)

    async def run(self, call: "Callable[[], Any]", *, must_finish: bool = False) -> "Any":
        """A cancelled task does not wait, and its call is interrupted unless it `must_finish`."""
        self._submit(job := _Job(call))
        try:
            await job.finished.wait()
        except asyncio.CancelledError:
            if not must_finish:
                self._cancel(job)
            raise
        if job.error is not None:
            raise job.error
        return job.result

    def stop(self, last_call: "Callable[[], object]") -> None:
        """After the jobs that it has. It does not wait."""
        self._submit(_Job(last_call))
        self._submit(None)
