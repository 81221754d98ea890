"""The profiler: every guest instruction, counted by protection domain and function."""
