"""As much of test.support as the chosen tests need. To use any other name of it skips the case."""

import gc
import io
import sys
import time
import unittest

from test.absent import Absent

verbose = Py_DEBUG = Py_GIL_DISABLED = MS_WINDOWS = HAVE_DOCSTRINGS = HAVE_PY_DOCSTRINGS = False
is_wasi = is_emscripten = is_android = is_apple = is_apple_mobile = is_s390x = PGO = False
MISSING_C_DOCSTRINGS = True
MAX_Py_ssize_t = sys.maxsize
_1M, _1G, _2G, _4G = 1 << 20, 1 << 30, 2 << 30, 4 << 30
TestFailed = AssertionError

cpython_only = refcount_test = impl_detail = requires_limited_api = Absent(
    "internals: CPython only"
)
check_free_after_iterating = check_sizeof = calcobjsize = calcvobjsize = cpython_only
check_disallow_instantiation = catch_unraisable_exception = cpython_only
requires_bz2 = requires_lzma = Absent("module: bz2 or lzma")
gc_collect = gc.collect
SHORT_TIMEOUT, LONG_TIMEOUT = 30.0, 300.0
has_fork_support = False
_SUBMODULES = "os_helper import_helper threading_helper warnings_helper testcase numbers".split()


def __getattr__(name):
    if name in _SUBMODULES:
        return __import__(f"test.support.{name}", None, None, ("*",))
    if name.startswith("__"):
        raise AttributeError(name)
    return Absent(f"platform: test.support.{name}")


def requires_IEEE_754(test):
    return test


skip_if_pgo_task = skip_on_s390x = no_tracing = requires_IEEE_754


def requires_zlib(*_):
    return requires_IEEE_754


requires_gzip = suppress_immortalization = requires_zlib


def check_impl_detail(**guards):
    return not guards.get("cpython", not guards)


def reap_children():
    pass


def sleeping_retry(timeout):
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        yield
        time.sleep(0.001)
    raise AssertionError(f"timeout ({timeout} seconds)")


def is_resource_enabled(_):
    return False


def get_c_recursion_limit():
    return 100_000


exceeds_recursion_limit = get_c_recursion_limit


def findfile(name, subdir=None):
    return "/rom/test/" + (f"{subdir}/{name}" if subdir else name)


def get_attribute(owner, name):
    if not hasattr(owner, name):
        raise unittest.SkipTest(name)
    return getattr(owner, name)


def bigmemtest(size, memuse, dry_run=True):
    if not dry_run:
        return unittest.skip("it needs gigabytes")
    return lambda test: lambda self: test(self, 5147)


def subTests(names, cases, **_):
    is_single = isinstance(names, str) and "," not in names
    names = names.replace(",", " ").split() if isinstance(names, str) else names
    cases = list(cases)

    def decorate(test):
        def run_each(self, **outer):
            skips = []
            for values in cases:
                arguments = dict(zip(names, (values,) if is_single else values, strict=True))
                try:
                    test(self, **outer, **arguments)
                except unittest.SkipTest as skip:
                    skips.append(skip)
            if skips and len(skips) == len(cases):
                raise skips[0]

        return run_each

    return decorate


class infinite_recursion:
    """A board's stack is checked, so there is no limit to lower."""

    def __init__(self, *_, **__):
        pass

    def __call__(self, test):
        return test

    def __enter__(self):
        pass

    def __exit__(self, *_):
        pass


class adjust_int_max_str_digits:
    def __init__(self, limit):
        self._limit = limit

    def __enter__(self):
        self._old = sys.get_int_max_str_digits()
        sys.set_int_max_str_digits(self._limit)

    def __exit__(self, *_):
        sys.set_int_max_str_digits(self._old)


class swap_attr:
    def __init__(self, owner, name, value):
        self._owner, self._name, self._value = owner, name, value

    def __enter__(self):
        self._old = getattr(self._owner, self._name, self)
        setattr(self._owner, self._name, self._value)
        return None if self._old is self else self._old

    def __exit__(self, *_):
        if self._old is self:
            delattr(self._owner, self._name)
        else:
            setattr(self._owner, self._name, self._old)


class captured_output(swap_attr):
    def __init__(self, stream):
        super().__init__(sys, stream, io.StringIO())

    def __enter__(self):
        super().__enter__()
        return self._value


def captured_stdout():
    return captured_output("stdout")


def captured_stderr():
    return captured_output("stderr")


class _Compared:
    def __init__(self, sign):
        self._sign = sign  # of its difference from any other value

    def __eq__(self, other):
        return self._sign == 0 or (other is self and self._sign is not None)

    def __ne__(self, other):
        return not self == other

    def __lt__(self, other):
        return self._sign == -1 and other is not self

    def __gt__(self, other):
        return self._sign == 1 and other is not self

    def __le__(self, other):
        return not self > other

    def __ge__(self, other):
        return not self < other

    def __hash__(self):
        return 1


ALWAYS_EQ, NEVER_EQ, LARGEST, SMALLEST = map(_Compared, (0, None, 1, -1))
