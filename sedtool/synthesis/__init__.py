"""Strongly labelled soundscapes, mixed from isolated clips."""
