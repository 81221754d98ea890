"""Debian's packages for arm64: which ones a list needs, and the files that they hold."""
