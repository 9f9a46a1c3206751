"""One-to-one matchings among candidate pairs. Each function marks the pairs that it keeps."""

import numpy as np


def greedy_matching(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Keep, for each left index in ascending order, the pair with the lowest free right index."""
    kept = _uncontested(left, right)
    rest = np.flatnonzero(~kept)
    rest = rest[np.lexsort((right[rest], left[rest]))]
    taken, latest = set(), -1
    for pair, one, other in zip(rest, left[rest].tolist(), right[rest].tolist(), strict=True):
        if one != latest and other not in taken:
            kept[pair], latest = True, one
            taken.add(other)
    return kept


def optimal_matching(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Keep as many pairs as possible."""
    kept = _uncontested(left, right)
    if not kept.all():
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import maximum_bipartite_matching

        rest = np.flatnonzero(~kept)
        graph = csr_array((np.ones(len(rest), dtype=bool), (left[rest], right[rest])))
        partner = maximum_bipartite_matching(graph, perm_type="column")
        kept[rest] = partner[left[rest]] == right[rest]
    return kept


def _uncontested(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Pairs that share neither end with another, which every matching keeps. Most pairs are."""
    return (np.bincount(left)[left] == 1) & (np.bincount(right)[right] == 1)


MATCHINGS = {"optimal": optimal_matching, "greedy": greedy_matching}
