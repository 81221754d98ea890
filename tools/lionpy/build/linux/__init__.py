"""From the keys of a program for Linux to its files and pages: docs/internals/linux-binaries.md."""
