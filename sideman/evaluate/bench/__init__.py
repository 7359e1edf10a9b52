"""Benchmarks, and the rig of real processes and ports on which they run."""
