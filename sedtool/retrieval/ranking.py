"""Score every step of an archive for each class, and keep the best."""

import threading
from collections.abc import Sequence

import numpy as np

from sedtool.execution.jobs import run_jobs
from sedtool.retrieval.archive import EmbeddedArchive
from sedtool.retrieval.embedding import unit
from sedtool.retrieval.similarity import Similarity
from sedtool.retrieval.templates import Template

RIDGE = 0.2
RIVAL_WEIGHT = 0.2  # for each of the two other classes that fit best
FEEDBACK_STEPS, FEEDBACK_WEIGHT = 10, 0.7
# An encoder's weight, against 1 for the spectrogram, and the steps on which that is decided.
ENCODER_WEIGHTS, COMPARED_STEPS = (0.1, 2), 2000
STEPS_PER_JOB, STEPS_IN_CACHE = 4096, 256


class Ranker:
    """Scores embeddings against a query vector for each class.

    Each class also has `scales` for the values of a vector, which say how much the encoder counts.
    """

    def __init__(self, similarity: Similarity, queries: np.ndarray, scales: np.ndarray) -> None:
        self._similarity, self._queries, self._scales = similarity, queries, scales
        self._products = similarity.products(queries * scales)

    @classmethod
    def fit(
        cls,
        sample: np.ndarray,
        parts: Sequence[slice],
        templates: Sequence[Template],
        classes: Sequence[str],
    ) -> "Ranker":
        """Return the ranker whose queries are about 1 on present examples and 0 on absent ones.

        `sample` has some of the archive's embeddings, which consist of `parts`.
        """
        similarity = Similarity(sample, parts)
        others = similarity.vectors(sample[:: 1 + len(sample) // COMPARED_STEPS])
        vectors = similarity.vectors(np.array([template.embedding for template in templates]))
        present = np.array([template.example.status == "present" for template in templates])
        queries, scales = [], []
        for label in classes:
            relevant = np.array([template.example.label in (label, None) for template in templates])
            scales.append(_scales(vectors[relevant & present], others, similarity.groups))
            scaled = vectors[relevant] * scales[-1]
            products = scaled @ scaled.T + RIDGE * np.eye(len(scaled))
            queries.append(np.linalg.solve(products, present[relevant]) @ scaled)
        return cls(similarity, unit(np.array(queries)), np.array(scales))

    def scores(self, embeddings: np.ndarray) -> np.ndarray:
        """Return (steps, classes): the similarities, each lowered by those of rival classes."""
        firsts = range(0, len(embeddings), STEPS_IN_CACHE)
        cosines = np.vstack([self._products(embeddings[i : i + STEPS_IN_CACHE]) for i in firsts])
        best = np.sort(np.hstack([cosines, np.zeros((len(cosines), 3), np.float32)]))[:, -3:]
        rivals = best.sum(axis=1, keepdims=True) - np.maximum(cosines, best[:, :1])
        return cosines - RIVAL_WEIGHT * rivals

    def shortlist(self, archive: EmbeddedArchive, count: int, *, jobs: int | None) -> np.ndarray:
        """Return (classes, count): the numbers of each class's best steps, best first."""
        best = np.empty((len(self._queries), 0), np.float32)
        steps = np.empty(best.shape, np.intp)
        lock = threading.Lock()

        def scan(first: int) -> None:
            nonlocal best, steps
            scores = self.scores(archive.embeddings(first, first + STEPS_PER_JOB)).T
            numbers = np.broadcast_to(first + np.arange(scores.shape[1]), scores.shape)
            with lock:
                if best.shape[1] == count:
                    contenders = (scores >= best[:, -1:]).any(axis=0)
                    scores, numbers = scores[:, contenders], numbers[:, contenders]
                best, steps = np.hstack([best, scores]), np.hstack([steps, numbers])
                order = np.lexsort((steps, -best))[:, :count]  # Ties must not depend on threads.
                best = np.take_along_axis(best, order, axis=1)
                steps = np.take_along_axis(steps, order, axis=1)

        run_jobs(scan, range(0, archive.steps, STEPS_PER_JOB), jobs=jobs)
        return steps

    def expanded(self, archive: EmbeddedArchive, shortlist: np.ndarray) -> "Ranker":
        """Return the ranker with each query moved towards its best steps, as far as they fit it."""
        queries = []
        for query, scales, steps in zip(self._queries, self._scales, shortlist, strict=True):
            embeddings = [archive.embeddings(step, step + 1) for step in steps[:FEEDBACK_STEPS]]
            vectors = self._similarity.vectors(np.vstack(embeddings)) * scales
            fit = (vectors @ query).clip(0)
            queries.append(query + FEEDBACK_WEIGHT * fit.mean() * unit(fit**2 @ vectors))
        return Ranker(self._similarity, np.array(queries) / (1 + FEEDBACK_WEIGHT), self._scales)


def _scales(examples: np.ndarray, others: np.ndarray, groups: Sequence[slice]) -> np.ndarray:
    """Return factors that bring a vector to unit length, with a weight for the encoder.

    It loses weight if it is worse than the spectrogram at finding each example from the rest, as an
    encoder from another field is.
    """
    weights = np.ones(len(groups))
    if len(groups) > 1 and len(examples) > 1:
        spectrogram, encoder = (
            _held_out_rank(examples[:, part], others[:, part]) for part in groups
        )
        weights[1] = np.clip(ENCODER_WEIGHTS[1] * (spectrogram / encoder) ** 3, *ENCODER_WEIGHTS)
    return np.repeat(np.sqrt(weights / weights.sum()), [part.stop - part.start for part in groups])


def _held_out_rank(examples: np.ndarray, others: np.ndarray) -> float:
    """Return the usual share of `others` that fit the rest of the examples better than one does."""
    queries = examples.sum(axis=0) - examples
    ahead = (others @ queries.T > np.vecdot(queries, examples)).mean(axis=0)
    return float(np.exp(np.log(ahead + 0.01).mean()))
