"""Pair a system's output with its reference, run metrics, and combine runs, folds and resamples."""
