"""For users' tests of their own apps. docs/testing.md describes it."""
