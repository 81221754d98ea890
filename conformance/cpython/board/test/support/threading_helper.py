"""As much of test.support.threading_helper as the chosen tests need."""

import _thread
import contextlib

from test import support
from test.absent import Absent

can_start_thread = True
catch_threading_exception = Absent("platform: catch_threading_exception")


def requires_working_threading(module=False):
    return reap_threads


def reap_threads(test):
    return test


def threading_setup():
    return (_thread._count(),)


def threading_cleanup(count, timeout=support.SHORT_TIMEOUT):
    for _ in support.sleeping_retry(timeout):
        if _thread._count() <= count:
            return


@contextlib.contextmanager
def wait_threads_exit(timeout=support.SHORT_TIMEOUT):
    count = _thread._count()
    yield
    threading_cleanup(count, timeout)


def join_thread(thread, timeout=support.SHORT_TIMEOUT):
    thread.join(timeout)
    assert not thread.is_alive(), f"{thread} has not ended"


@contextlib.contextmanager
def start_threads(threads, unlock=None):
    threads = list(threads)
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        if unlock:
            unlock()
        for thread in threads:
            join_thread(thread)
