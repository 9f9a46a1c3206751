"""Rewrite labels in another format."""

from collections.abc import Iterator
from pathlib import Path

from sedtool.core.events import EventTable
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths, as_strings
from sedtool.io.annotations.reading import label_inputs
from sedtool.io.annotations.writing import format_of, rows_to_write, save_events
from sedtool.io.datasets.finding import find_labels, with_audio_paths


def convert(
    paths: Paths,
    *,
    output: str | Path | None = None,
    format: str | None = None,
    audio: str | Path | None = None,
    force: bool = False,
    label_options: LabelOptions = DEFAULTS,
) -> None:
    """Write the labels of files and folders to `output`, or without one to stdout.

    An `output` that is a folder gets a file for each recording. Recordings that are found in the
    folder `audio` are named by their full paths. `force` replaces files that are no earlier output.
    """
    format = format_of(output, format)

    def tables() -> Iterator[EventTable]:  # Read only once the output has been checked.
        labels = find_labels(paths, options=label_options)
        if audio is not None or format == "raven":
            labels = with_audio_paths(labels, audio, near=as_strings(paths)[0])
        yield rows_to_write(labels, format)

    inputs = label_inputs(paths, label_options)
    save_events(tables(), output, format=format, kind="labels", inputs=inputs, force=force)
