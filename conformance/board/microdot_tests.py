"""Prints the outcome of each of Microdot's tests, as MicroPython's runner does of its own."""

import os
import unittest

import boot  # noqa: F401

for file in os.listdir("tests"):
    if file.startswith("test_"):
        try:
            for outcome, test in unittest.run_module("tests." + file[:-3]):
                print(f"{outcome}  microdot/{file}:{test}")
        except ImportError as error:
            print(f"{error}\nskip  microdot/{file}")
