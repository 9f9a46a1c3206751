import sys
from contextlib import nullcontext
from typing import Annotated

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.label_options import Format
from sedtool.cli.options import Models, MovedEncoder, Output, Overwrite, option
from sedtool.core.errors import UsageError
from sedtool.detection.options import DetectionOptions


@with_detection_options
def listen(
    rate: Annotated[int, option("HZ", "The sample rate of the stream.", min=1)],
    models: Models = None,
    encoder: MovedEncoder = None,
    channels: Annotated[int, option("N", "How many channels are interleaved.", min=1)] = 1,
    sample_format: Annotated[
        str, option("NAME", "The samples' type: s16le, s32le or f32le.")
    ] = "s16le",
    step: Annotated[float, option("SECONDS", "How often the model runs.")] = 0.5,
    name: Annotated[str, option("TEXT", "The recording's name in the table.")] = "stdin",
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
