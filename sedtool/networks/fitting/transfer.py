"""Put a trained member's weights into a new network, whose classes may differ."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sedtool.core.errors import UsageError
from sedtool.io.store.model import Member
from sedtool.networks.fitting.plan import TrainingPlan


def transfer(member: Member, plan: TrainingPlan, classes: Sequence[str]) -> None:
    """Copy the weights. Known classes keep their outputs, and new ones stay as initialised."""
    network, known = plan.network, member.info.classes
    class_layers = plan.class_layers or [layer for layer in network.layers if layer.weights][-1:]
    by_class = {id(weight) for layer in class_layers for weight in layer.weights}
    kept = [label for label in classes if label in known]
    try:
        for weight, stored in zip(network.weights, member.weights, strict=True):
            values = stored[()]
            if member.info.recipe.get("background") and _has_twice_the_planes(values, weight):
                # Format 1 also read each level above its background. That is now taken as zero.
                values = sum(np.split(values, 2, axis=2))
            if id(weight) in by_class and tuple(classes) != known:
                old, values = values.reshape(-1, len(known)), weight.numpy().copy()
                new = values.reshape(-1, len(classes))
                new[:, [*map(classes.index, kept)]] = old[:, [*map(known.index, kept)]]
            weight.assign(values)
    except ValueError as error:
        raise UsageError(
            "--init: the model's network has other layers than these settings give; "
            "drop the --set that changes its size"
        ) from error


def _has_twice_the_planes(stored: np.ndarray, weight: Any) -> bool:
    return stored.ndim == len(weight.shape) == 4 and stored.shape[2] == 2 * weight.shape[2]
