"""Studies: long runs whose figures the docs report."""
