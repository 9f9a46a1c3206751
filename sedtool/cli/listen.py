import sys
from contextlib import nullcontext
from typing import Annotated, Any

from typer import Option

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.label_options import Format
from sedtool.cli.options import Models, Output
from sedtool.core.errors import UsageError


@with_detection_options
def listen(
    rate: Annotated[int, Option(metavar="HZ", min=1, help="The samples' rate.")],
    models: Models = None,
    channels: Annotated[
        int, Option(metavar="N", min=1, help="How many channels are interleaved.")
    ] = 1,
    sample_format: Annotated[str, Option(metavar="NAME", help="s16le, s32le or f32le.")] = "s16le",
    step: Annotated[float, Option(metavar="SECONDS", help="How often the model runs.")] = 0.5,
    name: Annotated[str, Option(metavar="TEXT", help="What the filename column says.")] = "stdin",
    format: Format = None,
    run: Run = None,
    output: Output = None,
    *,
    detection: dict[str, Any],
) -> None:
    """Detect events live in raw samples on stdin, and print each as it ends.

    Example: arecord -t raw -f S16_LE -r 48000 | sedtool listen --model birds.h5 --rate 48000
    """
    if sys.stdin.isatty():
        raise UsageError("no input; pipe raw samples in, as from `arecord -t raw`")
    events = sedtool.listen(
        sys.stdin.buffer,
        models=models or [],
        rate=rate,
        channels=channels,
        sample_format=sample_format,
        step=step,
        name=name,
        run=run,
        **detection,
    )
    # Written in place, since a live run usually ends with Ctrl-C, and never over an earlier log.
    with (
        output.open("x", encoding="utf-8", newline="") if output else nullcontext(sys.stdout) as log
    ):
        sedtool.write_events(events, log, format=format or "tsv")
