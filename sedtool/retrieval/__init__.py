"""Search by example: embed an archive once, and rank its sounds by likeness to a few examples."""
