"""From model files to a model for arrays in memory."""

from pathlib import Path

from sedtool.core.errors import UsageError
from sedtool.core.paths import Paths, as_paths
from sedtool.inference.in_memory import LoadedModel
from sedtool.inference.models import load_models


def load(path: Paths, *, run: int | None = None, encoder: str | Path | None = None) -> LoadedModel:
    """Return a model with `.probabilities(samples, rate)` and `.events(samples, rate)`.

    Several files act as one model, as in `predict`. `run` chooses among a model's repeated runs.
    `encoder` is where the model's pretrained encoder is, if it has moved.
    """
    if not (paths := as_paths(path)):
        raise UsageError("no model to load; give a model file")
    return LoadedModel(load_models(paths, encoder=encoder), run)
