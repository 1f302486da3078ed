"""Benchmarks. `cases.CASES` is the one table that ASV, pytest-benchmark and the report read."""
