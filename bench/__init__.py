"""Measurements. Nothing here passes or fails; docs/performance.md holds the figures."""
