"""Metrics, studies, reports and benchmarks."""
