"""What the default networks minimise. `sampling.examples` defines the targets."""

from typing import Any

from keras import ops

from sedtool.sampling.examples import TAGGED

EDGE_FRAMES = 5  # around an onset or offset, which count more
TINY = 1e-6


def activity_loss(targets: Any, logits: Any, *, edge_weight: float, with_tags: bool) -> Any:
    """Return each example's cross-entropy over the frames that are known, and over its tags."""
    known, activity = ops.cast(targets >= 0, "float32"), ops.relu(targets)
    change = ops.abs(activity[:, 1:] - activity[:, :-1]) * known[:, 1:] * known[:, :-1]
    near_edge = ops.max_pool(ops.pad(change, [(0, 0), (1, 0), (0, 0)]), EDGE_FRAMES, 1, "same")
    entropy = ops.binary_crossentropy(activity, logits, from_logits=True)
    loss = ops.mean(entropy * known * (1 + edge_weight * near_edge), axis=1)
    if with_tags:
        loss += _tag_loss(targets, logits)
    return ops.sum(loss, axis=-1)


def _tag_loss(targets: Any, logits: Any) -> Any:
    """Return, by example and class, how far the tagged frames are from holding an event.

    The frames' mean is weighted by their own probabilities ("linear softmax" pooling). That raises
    the likely frames and lowers the others, so that events get onsets and offsets.
    """
    tagged = ops.cast(targets == TAGGED, "float32")
    probabilities = (ops.sigmoid(logits) + TINY) * tagged
    pooled = ops.sum(ops.square(probabilities), axis=1) / (ops.sum(probabilities, axis=1) + TINY)
    return -ops.log(pooled + TINY**2) * ops.max(tagged, axis=1)


def direction_loss(true: Any, estimated: Any) -> Any:
    """Return the distance between unit vectors, or zero where the true direction is unknown."""
    known = ops.sum(ops.square(true), axis=-1)
    distance = ops.sqrt(ops.sum(ops.square(true - estimated), axis=-1) + 1e-4)
    return ops.sum(known * distance, axis=-1)
