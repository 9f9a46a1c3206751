"""From a features, model or probabilities file to a description of it."""

from pathlib import Path
from typing import Any

from sedtool.io.store.facts import read_facts


def info(path: str | Path) -> dict[str, Any]:
    """Return what a file holds and how it was made, as `sedtool info --json` prints it."""
    return read_facts(Path(path))
