"""The values that `search` tries for each network, unless it is told others."""

import math

from sedtool.recipes.schema import (
    CrnnRecipe,
    DetectorRecipe,
    MlpRecipe,
    NetworkRecipe,
    WindowedRecipe,
)

# Adavanne and Virtanen (2017) give these. Their layer counts and sizes are not stated.
DROPOUT = [0.05, 0.25, 0.5, 0.75]


def search_space(settings: NetworkRecipe) -> dict[str, list]:
    """Return the values to try for each key of a network's recipe."""
    match settings:
        case CrnnRecipe():
            return {
                "pooling": [_in_blocks(settings.pooling, blocks) for blocks in (1, 2, 3, 4)],
                "filters": [32, 64, 128, 256],
                "recurrent_layers": [1, 2, 3],
                "recurrent_units": [16, 32, 64, 128],
                "dense_layers": [0, 1, 2],
                "dense_units": [16, 32, 64],
                "dropout": DROPOUT,
            }
        case MlpRecipe():
            return {
                "dense_layers": [1, 2, 3],
                "dense_units": [25, 50, 100, 200],
                "dropout": DROPOUT,
            }
        case DetectorRecipe():
            return {
                "units": [96, 192, 256],
                "dilations": [[1, 2], [1, 2, 4], [1, 2, 4, 8]],
                "dropout": [0.0, 0.05, 0.25],
            }
        case WindowedRecipe():
            return {"dense_units": [250, 500, 1000], "dropout": DROPOUT, "dense_dropout": DROPOUT}
    return {}


def _in_blocks(pooling: tuple[int, ...], blocks: int) -> list[int]:
    """Return a pooling for each of `blocks` convolutional blocks, with the same product."""
    padded = [*pooling, *[1] * blocks]
    return [*padded[: blocks - 1], math.prod(padded[blocks - 1 :])]
