"""The state of a training run between two epochs. It lasts only until the model is written."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sedtool.io.store import container
from sedtool.io.store.container import Container
from sedtool.io.writer.atomic import replacing

KIND = "checkpoint"

History = list[dict[str, float | None]]


def write_checkpoint(
    path: Path, history: History, state: Sequence[np.ndarray], best: Sequence[np.ndarray]
) -> None:
    arrays = container.numbered("state", state) | container.numbered("best", best)
    with replacing(path) as draft:
        container.write(draft, KIND, "", history, arrays)


def read_checkpoint(path: Path) -> tuple[History, list[np.ndarray], list[np.ndarray]]:
    file = Container(path, KIND)
    state, best = ([array[()] for array in file.numbered(name)] for name in ("state", "best"))
    return file.header(History), state, best
