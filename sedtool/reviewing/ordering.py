"""The order in which one class's detections are offered."""

import numpy as np

STRATA = 10


def score_strata(scores: np.ndarray) -> np.ndarray:
    """For each score, which of ten equally wide parts of their range it lies in, from 0."""
    edges = np.linspace(scores.min(), scores.max(), STRATA + 1)
    return edges[1:-1].searchsorted(scores)


def best_first(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Indices from the highest score down."""
    return np.argsort(-scores, kind="stable")


def lowest_first(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Indices from the lowest score up, which is from the detection threshold."""
    return np.argsort(scores, kind="stable")


def stratified(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Indices that take a random detection from each stratum in turn.

    Any start of them is thus a stratified random sample, and a reviewer may stop anywhere. Each
    round has its own order, so that a candidate's place does not give its score away.
    """
    strata = score_strata(scores)
    shuffled = np.lexsort((rng.random(len(scores)), strata))
    rounds = np.arange(len(scores)) - strata[shuffled].searchsorted(strata[shuffled])
    return shuffled[np.lexsort((rng.random(len(scores)), rounds))]


ORDERS = {"best": best_first, "uncertain": lowest_first, "random": stratified}
