"""As much of unittest as those tests use. MicroPython's runner reads the summary that it prints."""

import sys


class SkipTest(Exception):
    pass


class _Raises:
    def __init__(self, expected):
        self._expected = expected

    def __enter__(self):
        return self

    def __exit__(self, kind, error, _):
        assert kind, f"{self._expected} was not raised"
        self.exception = error
        return issubclass(kind, self._expected)


class TestCase:
    def setUp(self):
        pass

    def tearDown(self):
        pass

    @classmethod
    def setUpClass(cls):
        pass

    @classmethod
    def tearDownClass(cls):
        pass

    def skipTest(self, reason):
        raise SkipTest(reason)

    def fail(self, message=""):
        raise AssertionError(message)

    def assertRaises(self, expected, function=None, *arguments, **keywords):
        if function is None:
            return _Raises(expected)
        with _Raises(expected):
            function(*arguments, **keywords)


def _add_assertion(name, operands, holds):
    def check(_, *values, msg=None):
        assert holds(*values[:operands]), f"{name}{values!r} {msg or ''}"

    setattr(TestCase, name, check)


for _each in (
    ("assertTrue", 1, bool),
    ("assertFalse", 1, lambda a: not a),
    ("assertIsNone", 1, lambda a: a is None),
    ("assertIsNotNone", 1, lambda a: a is not None),
    ("assertEqual", 2, lambda a, b: a == b),
    ("assertNotEqual", 2, lambda a, b: a != b),
    ("assertIs", 2, lambda a, b: a is b),
    ("assertIsNot", 2, lambda a, b: a is not b),
    ("assertIn", 2, lambda a, b: a in b),
    ("assertNotIn", 2, lambda a, b: a not in b),
    ("assertIsInstance", 2, isinstance),
    ("assertGreaterEqual", 2, lambda a, b: a >= b),
    ("assertLessEqual", 2, lambda a, b: a <= b),
):
    _add_assertion(*_each)


def skipIf(condition, reason):
    def skipped(self):
        raise SkipTest(reason)

    return lambda test: skipped if condition else test


def skipUnless(condition, reason):
    return skipIf(not condition, reason)


def _run_one(case, name):
    test = case()
    try:
        test.setUp()
        try:
            getattr(test, name)()
        finally:
            test.tearDown()
    except SkipTest:
        return "skip"
    except Exception as error:
        sys.print_exception(error)
        return "FAIL"
    return "pass"


def run_module(name):
    """Yield each test's outcome and name."""
    module = __import__(name, None, None, ("*",))
    for case in [getattr(module, each) for each in sorted(dir(module))]:
        if isinstance(case, type) and issubclass(case, TestCase) and case is not TestCase:
            case.setUpClass()
            for test in sorted(each for each in dir(case) if each.startswith("test")):
                yield _run_one(case, test), test
            case.tearDownClass()


def main():
    outcomes = []
    for outcome, test in run_module("__main__"):
        print(test, outcome)
        outcomes.append(outcome)
    print(f"{'-' * 70}\nRan {len(outcomes)} tests\n")
    print(f"FAILED (failures={outcomes.count('FAIL')}, errors=0)" if "FAIL" in outcomes else "OK")
