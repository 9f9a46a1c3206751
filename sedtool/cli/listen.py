import sys
from contextlib import nullcontext
from typing import Annotated

from typer import Option

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.label_options import Format
from sedtool.cli.options import Models, MovedEncoder, Output, Overwrite
from sedtool.core.errors import UsageError
from sedtool.detection.options import DetectionOptions


@with_detection_options
def listen(
    rate: Annotated[int, Option(metavar="HZ", min=1, help="The sample rate of the stream.")],
    models: Models = None,
    encoder: MovedEncoder = None,
    channels: Annotated[
        int, Option(metavar="N", min=1, help="How many channels are interleaved.")
    ] = 1,
    sample_format: Annotated[
        str, Option(metavar="NAME", help="The samples' type: s16le, s32le or f32le.")
    ] = "s16le",
    step: Annotated[float, Option(metavar="SECONDS", help="How often the model runs.")] = 0.5,
    name: Annotated[
        str, Option(metavar="TEXT", help="The recording's name in the table.")
    ] = "stdin",
    format: Format = None,
    run: Run = None,
    output: Output = None,
    force: Overwrite = False,
    *,
    detection: DetectionOptions,
) -> None:
    """Detect events live in raw samples on stdin, and print each as it ends.

    Example: arecord -t raw -f S16_LE -r 48000 | sedtool listen --model birds.h5 --rate 48000
    """
    from sedtool.io.writer.outputs import OutputFile

    if sys.stdin.isatty():
        raise UsageError("no input; pipe raw samples in, as from `arecord -t raw`")
    file = (
        OutputFile(output, "detections log", inputs=models or [], force=force) if output else None
    )
    events = sedtool.listen(
        sys.stdin.buffer,
        models=models or [],
        encoder=encoder,
        rate=rate,
        channels=channels,
        sample_format=sample_format,
        step=step,
        name=name,
        run=run,
        **detection,
    )
    with file.live_text() if file else nullcontext(sys.stdout) as log:
        sedtool.write_events(events, log, format=format or "tsv")
