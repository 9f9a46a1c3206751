"""The cross-entropy of the papers' networks, for labels that leave some targets open."""

from typing import Any

from keras import ops

from sedtool.sampling.corpus import Corpus
from sedtool.sampling.sequences import UNKNOWN


def activity_loss(corpus: Corpus) -> Any:
    """Return the loss to compile with: binary cross-entropy, over the targets that are known."""
    return "binary_crossentropy" if corpus.is_complete else known_crossentropy


def known_crossentropy(target: Any, activity: Any) -> Any:
    """Return the mean cross-entropy of the targets that are not `UNKNOWN`."""
    known = ops.cast(target != UNKNOWN, activity.dtype)
    losses = ops.binary_crossentropy(target * known, activity) * known
    return ops.sum(losses) / ops.maximum(ops.sum(known), 1)
