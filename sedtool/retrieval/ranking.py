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
STEPS_A_JOB, STEPS_IN_CACHE = 4096, 256


class Ranker:
    """Scores embeddings against a query vector for each class."""

    def __init__(self, similarity: Similarity, queries: np.ndarray) -> None:
        self._similarity, self._queries = similarity, queries
        self._products = similarity.products(queries)

    @classmethod
    def fit(
        cls, similarity: Similarity, templates: Sequence[Template], classes: Sequence[str]
    ) -> "Ranker":
        """Return the ranker whose queries are about 1 on present examples and 0 on absent ones."""
        vectors = similarity.vectors(np.array([template.embedding for template in templates]))
        present = np.array([template.example.status == "present" for template in templates])
        queries = []
        for label in classes:
            own = np.array([template.example.label in (label, None) for template in templates])
            products = vectors[own] @ vectors[own].T + RIDGE * np.eye(own.sum())
            queries.append(np.linalg.solve(products, present[own]) @ vectors[own])
        return cls(similarity, unit(np.array(queries)))

    def scores(self, embeddings: np.ndarray) -> np.ndarray:
        """Return (steps, classes): the similarities, each lowered by those of rival classes."""
        firsts = range(0, len(embeddings), STEPS_IN_CACHE)
        own = np.vstack([self._products(embeddings[i : i + STEPS_IN_CACHE]) for i in firsts])
        best = np.sort(np.hstack([own, np.zeros((len(own), 3), np.float32)]))[:, -3:]
        rivals = best.sum(axis=1, keepdims=True) - np.maximum(own, best[:, :1])
        return own - RIVAL_WEIGHT * rivals

    def shortlist(self, archive: EmbeddedArchive, count: int, *, jobs: int | None) -> np.ndarray:
        """Return (classes, count): the numbers of each class's best steps, best first."""
        best = np.empty((len(self._queries), 0), np.float32)
        steps = np.empty(best.shape, np.intp)
        lock = threading.Lock()

        def scan(first: int) -> None:
            nonlocal best, steps
            scores = self.scores(archive.embeddings(first, first + STEPS_A_JOB)).T
            numbers = np.broadcast_to(first + np.arange(scores.shape[1]), scores.shape)
            with lock:
                if best.shape[1] == count:
                    contenders = (scores >= best[:, -1:]).any(axis=0)
                    scores, numbers = scores[:, contenders], numbers[:, contenders]
                best, steps = np.hstack([best, scores]), np.hstack([steps, numbers])
                order = np.lexsort((steps, -best))[:, :count]  # Ties must not depend on threads.
                best = np.take_along_axis(best, order, axis=1)
                steps = np.take_along_axis(steps, order, axis=1)

        run_jobs(scan, range(0, archive.steps, STEPS_A_JOB), jobs=jobs)
        return steps

    def expanded(self, archive: EmbeddedArchive, shortlist: np.ndarray) -> "Ranker":
        """Return the ranker with each query moved towards its best steps, as far as they fit it."""
        queries = []
        for query, steps in zip(self._queries, shortlist[:, :FEEDBACK_STEPS], strict=True):
            embeddings = np.vstack([archive.embeddings(step, step + 1) for step in steps])
            vectors = self._similarity.vectors(embeddings)
            fit = (vectors @ query).clip(0)
            queries.append(query + FEEDBACK_WEIGHT * fit.mean() * unit(fit**2 @ vectors))
        return Ranker(self._similarity, np.array(queries) / (1 + FEEDBACK_WEIGHT))
