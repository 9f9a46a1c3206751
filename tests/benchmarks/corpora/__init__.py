"""The benchmarks' corpora, each made from public repositories at pinned commits.

None of their audio or labels is part of sedtool, since several have no stated or a non-commercial
licence. docs/figures.md gives their credits.
"""
