"""Stands in for what lionpy lacks, so that a file imports, and only the cases that use it skip."""

import sys
import unittest

INTERNALS = "_testcapi _testlimitedcapi _testinternalcapi _sre _string _pyio dis copyreg".split()
MODULES = """
    ast ctypes dataclasses doctest encodings inspect locale multiprocessing pickle pydoc
    signal subprocess sysconfig tarfile unicodedata unittest.mock weakref zipfile zoneinfo
""".split()

is_importing = True


class Absent:
    """While a file is imported, it takes any use. As a decorator, it skips what it decorates."""

    def __init__(self, reason):
        self._reason = reason

    def _skip_or(self, result):
        if not is_importing:
            raise unittest.SkipTest(self._reason)
        return result

    def __getattr__(self, name):
        if name in ("__set_name__", "__get__", "__set__", "__delete__", "__path__"):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments, **keywords):
        if len(arguments) == 1 and callable(arguments[0]) and not isinstance(arguments[0], Absent):
            return self._skip_or(unittest.skip(self._reason)(arguments[0]))
        return self._skip_or(self)

    def __iter__(self):
        return self._skip_or(iter(()))

    def __int__(self):
        return self._skip_or(0)

    def _operate(self, *_):
        return self._skip_or(self)

    __add__ = __radd__ = __sub__ = __mul__ = __rmul__ = __getitem__ = __neg__ = _operate


def stand_in():
    for names, kind in ((INTERNALS, "internals"), (MODULES, "module")):
        for name in names:
            try:
                __import__(name)
            except ImportError:
                sys.modules[name] = Absent(f"{kind}: {name}")
    unittest.mock = sys.modules["unittest.mock"]
    for name in "script_helper socket_helper hypothesis_helper".split():
        sys.modules[f"test.support.{name}"] = Absent(f"platform: {name}")
