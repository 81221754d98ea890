"""Compiles the C, with ninja, into the cache. Nothing here depends on a system file."""
