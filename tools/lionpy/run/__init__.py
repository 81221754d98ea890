"""Runs a built system in QEMU, and stands between it and the user."""
