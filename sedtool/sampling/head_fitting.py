"""Fit the linear head on an encoder's embeddings, in a few passes and in flat memory.

Each class gets a direction by ridge regression, which needs few examples and no negatives.
Cross-validation then turns similarity to a direction into log-odds, and shows how far to trust it.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from sedtool.inference.head import smoothed, unit_vectors
from sedtool.io.store.model import Head, Member
from sedtool.sampling.corpus import Corpus

log = logging.getLogger(__name__)

FOLDS = 5
FRAMES_PER_BLOCK = 128
RIDGE = 1  # times the mean eigenvalue
SIMILARITIES = np.linspace(-1, 1, 401)  # Cosine similarities are counted in these bins.
# A head's skill is the share of the labels' entropy that it explains in held-out recordings.
# It has no influence up to the first value, and its full influence from the second.
MIN_SKILL, FULL_SKILL = 0.2, 0.4
# At full influence: the weight that its log-odds take from the network's, and the further weight
# of their rise above the class's prior.
HEAD_WEIGHT, EVIDENCE_WEIGHT = 0.6, 0.25
# The head is asked only where something sounds, which raises every class's log-odds.
SOUNDING = 0.5


@dataclass(frozen=True)
class _HeadExamples:
    """A block of frames. `present` and `known` are masks of (frames, classes)."""

    fold: int
    embeddings: np.ndarray
    present: np.ndarray
    known: np.ndarray
    tags: np.ndarray  # (classes,)


def with_head(member: Member, corpus: Corpus, title: str) -> Member:
    """Return a trained member with a head for the corpus that it learned, if one helps it."""
    if not (head := fit_head(corpus, title)):
        return member
    # `min_score` weeds out a lone network's overconfident mistakes, which the head does instead.
    detection = member.info.detection
    assert not isinstance(detection.min_score, dict)
    detection = replace(detection, min_score=round(detection.min_score * head.network_weight, 2))
    return replace(member.with_info(detection=detection), head=head)


def fit_head(corpus: Corpus, title: str) -> Head | None:
    """Return the head for the corpus's classes, or None if it would not help a network."""
    encoder = corpus.features.encoder
    assert encoder
    total, frames = np.zeros(encoder.size), 0
    for examples in _examples(corpus):
        total, frames = total + examples.embeddings.sum(axis=0), frames + len(examples.embeddings)
    mean = (total / frames).astype(np.float32)
    *held_out, directions = _directions(corpus, mean)
    present, known = _count_similarities(corpus, mean, held_out)
    priors = logit((present.sum(axis=1) + 1) / (known.sum(axis=1) + 2))
    (slope, prior_weight, offset), skill = _calibrate(present, known, priors)

    influence = float(np.clip((skill - MIN_SKILL) / (FULL_SKILL - MIN_SKILL), 0, 1))
    fact = f"{title}: {encoder.card.name} explains {max(skill, 0):.0%} of held-out labels"
    log.info("%s, %s", fact, "and joins the network" if influence else "too little to be used")
    if not influence:
        return None
    weight, evidence = influence * HEAD_WEIGHT, influence * EVIDENCE_WEIGHT
    both = weight + evidence
    bias = both * (prior_weight * priors + offset) + weight * SOUNDING - evidence * priors
    weights = both * slope * directions
    return Head(mean, weights.astype(np.float32), bias.astype(np.float32), 1 - weight)


def _examples(corpus: Corpus) -> Iterator[_HeadExamples]:
    """Yield all frames. A recording stays within one fold, unless there are too few for that."""
    assert corpus.features.encoder
    grid, clips = corpus.features.encoder.grid, corpus.originals.clips
    origins = {origin: n for n, origin in enumerate({c.recording.origin: 0 for c in clips})}
    by_recording = len(origins) >= FOLDS
    frames = sum(grid.frames(clip.recording.duration) for clip in clips)
    size = FRAMES_PER_BLOCK if by_recording else min(FRAMES_PER_BLOCK, -(-frames // FOLDS))
    for clip in clips:
        assert clip.embeddings is not None
        for number, block in enumerate(smoothed(clip.embeddings.blocks(), size)):
            cells = grid, number * size, len(block)
            fold = (origins[clip.recording.origin] + (0 if by_recording else number)) % FOLDS
            yield _HeadExamples(
                fold, block, clip.coverage(*cells) > 0, clip.known(*cells) > 0, clip.tags
            )


def _directions(corpus: Corpus, mean: np.ndarray) -> list[np.ndarray]:
    """Return (size, classes) of unit vectors: without each fold in turn, and then from all."""
    size, classes = len(mean), len(corpus.classes)
    scatter = np.zeros((FOLDS, size, size), np.float32)
    sums = np.zeros((FOLDS, size, classes), np.float32)
    waiting: list[list[np.ndarray]] = [[] for _ in range(FOLDS)]

    def add_scatter(fold: int) -> None:
        rows = np.concatenate([np.empty((0, size), np.float32), *waiting[fold]])
        scatter[fold] += rows.T @ rows
        waiting[fold].clear()

    for examples in _examples(corpus):
        units = unit_vectors(examples.embeddings - mean)
        sums[examples.fold] += units.T @ (examples.present | (examples.tags & ~examples.known))
        waiting[examples.fold].append(units)
        if sum(map(len, waiting[examples.fold])) >= size:  # One large product is much quicker.
            add_scatter(examples.fold)
    for fold in range(FOLDS):
        add_scatter(fold)

    def solve(folds: np.ndarray) -> np.ndarray:
        total = scatter[folds].sum(axis=0)
        total[np.diag_indices(size)] += RIDGE * np.trace(total) / size + 1e-6
        return unit_vectors(np.linalg.solve(total, sums[folds].sum(axis=0)), axis=0)

    return [solve(np.arange(FOLDS) != left_out) for left_out in range(FOLDS + 1)]


def _count_similarities(corpus: Corpus, mean: np.ndarray, held_out: list[np.ndarray]) -> np.ndarray:
    """Return (2, classes, bins): the frames where a class is present, and where it is known.

    A tag counts as presence in the half of the frames that are more similar.
    """
    counts = np.zeros((2, len(corpus.classes), len(SIMILARITIES)))
    for examples in _examples(corpus):
        similarity = unit_vectors(examples.embeddings - mean) @ held_out[examples.fold]
        likely = examples.tags & ~examples.known & (similarity >= np.median(similarity, axis=0))
        bins = np.rint((similarity + 1) / (SIMILARITIES[1] - SIMILARITIES[0])).astype(int)
        for count, mask in zip(counts, (examples.present, examples.known), strict=True):
            frame, label = np.nonzero(mask | likely)
            np.add.at(count, (label, bins[frame, label]), 1)
    return counts


def _calibrate(
    present: np.ndarray, known: np.ndarray, priors: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return the weights of a logistic regression on (similarity, prior, 1), and its skill."""
    label, step = np.nonzero(known)
    inputs = np.column_stack([SIMILARITIES[step], priors[label], np.ones(len(label))])
    positives, frames = present[label, step], known[label, step]
    by_prior = np.array([0.0, 1.0, 0.0])
    if not 0 < positives.sum() < frames.sum():
        return by_prior, 0.0

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds, change = inputs @ weights, weights - by_prior
        entropy = frames @ np.logaddexp(0, log_odds) - positives @ log_odds
        gradient = inputs.T @ (frames * expit(log_odds) - positives)
        # The small penalty keeps the slope finite where the classes are separated perfectly.
        return entropy + 0.005 * change @ change, gradient + 0.01 * change

    best = minimize(loss, by_prior, jac=True)
    return best.x, 1 - best.fun / loss(by_prior)[0] if best.x[0] > 0 else 0.0
