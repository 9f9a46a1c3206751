"""Rewrite labels in another format."""

from collections.abc import Sequence
from pathlib import Path

from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.io.annotations import save_events
from sedtool.io.annotations.reading import label_inputs
from sedtool.io.datasets import read_labels


def convert(
    paths: str | Path | Sequence[str | Path],
    *,
    output: str | Path | None = None,
    format: str | None = None,
    force: bool = False,
    label_options: LabelOptions = DEFAULTS,
) -> None:
    """Write the events of label files and folders to `output`, or without one to stdout.

    An `output` that is a folder gets a file for each recording; `force` lets those replace others.
    """
    events = read_labels(paths, options=label_options)
    inputs = label_inputs(paths, label_options)
    save_events(events, output, format=format, inputs=inputs, force=force)
