"""Runs MicroPython's and Microdot's own tests, from their own archives, on running boards."""
