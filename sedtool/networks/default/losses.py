"""What the default networks minimise. `sampling.examples` defines the targets."""

from typing import Any

from keras import ops

from sedtool.sampling.examples import TAGGED

EDGE_FRAMES = 5  # around an onset or offset, which count more
TAG_ODDS = 4.0  # A tag's odds are so many times its frames' mean odds, as events fill only a part.
# A tagged frame is guessed to be active from this share of the example's highest probability on.
GUESS_SHARE = 0.3
GUESSES_FROM, GUESSES_IN_FULL = 0.2, 0.4  # shares of the training run
NEVER = -1e4  # the logit of a frame that takes no part in a pooling


def activity_loss(targets: Any, logits: Any, *, edge_weight: float) -> Any:
    """Return each example's cross-entropy over the frames that are known."""
    known, activity = ops.cast(targets >= 0, "float32"), ops.relu(targets)
    change = ops.abs(activity[:, 1:] - activity[:, :-1]) * known[:, 1:] * known[:, :-1]
    near_edge = ops.max_pool(ops.pad(change, [(0, 0), (1, 0), (0, 0)]), EDGE_FRAMES, 1, "same")
    return ops.sum(_mean_entropy(activity, logits, known * (1 + edge_weight * near_edge)), axis=-1)


def tag_loss(targets: Any, logits: Any, *, stride: int, progress: Any) -> Any:
    """Return each example's loss on its tags, after the share `progress` of the training run.

    A class is to be found somewhere in the frames tagged with it, and nowhere in a recording that
    lacks it. That alone marks only the clearest moment of an event. So the network then also
    learns from its own guesses of which tagged frames are active, and events grow to their edges.
    """
    # Each row's mean, or else one frame of every row could satisfy a tag, and events would flicker.
    logits = ops.repeat(ops.average_pool(logits, stride), stride, axis=1)
    tagged = targets == TAGGED
    absent = ops.logical_and(targets == 0, ops.all(targets <= 0, axis=1, keepdims=True))
    loss = ops.softplus(-_pooled(logits, tagged)) * ops.cast(ops.any(tagged, axis=1), "float32")
    loss += ops.softplus(_pooled(logits, absent))

    probabilities = ops.stop_gradient(ops.sigmoid(ops.where(tagged, logits, NEVER)))
    guesses = probabilities > GUESS_SHARE * ops.max(probabilities, axis=1, keepdims=True)
    trust = ops.clip((progress - GUESSES_FROM) / (GUESSES_IN_FULL - GUESSES_FROM), 0, 1)
    weights = trust * ops.cast(tagged, "float32")
    return ops.sum(loss + _mean_entropy(ops.cast(guesses, "float32"), logits, weights), axis=-1)


def _pooled(logits: Any, frames: Any) -> Any:
    """Return the logit that a class is somewhere in the `frames` that a mask picks."""
    count = ops.maximum(ops.sum(ops.cast(frames, "float32"), axis=1), 1)
    return ops.logsumexp(ops.where(frames, logits, NEVER), axis=1) + ops.log(TAG_ODDS / count)


def _mean_entropy(activity: Any, logits: Any, weights: Any) -> Any:
    return ops.mean(weights * ops.binary_crossentropy(activity, logits, from_logits=True), axis=1)


def direction_loss(true: Any, estimated: Any) -> Any:
    """Return the distance between unit vectors, or zero where the true direction is unknown."""
    known = ops.sum(ops.square(true), axis=-1)
    distance = ops.sqrt(ops.sum(ops.square(true - estimated), axis=-1) + 1e-4)
    return ops.sum(known * distance, axis=-1)
