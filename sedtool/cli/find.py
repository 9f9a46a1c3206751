from pathlib import Path
from typing import Annotated

import sedtool
from sedtool.cli.label_options import Format, with_label_options
from sedtool.cli.options import (
    AllowTruncated,
    Jobs,
    KeepGoing,
    Output,
    Overwrite,
    Paths,
    given_or_piped,
    option,
)
from sedtool.core.label_options import DEFAULTS, LabelOptions


@with_label_options
def find(
    paths: Paths = None,
    examples: Annotated[
        list[Path] | None,
        option(
            "PATH",
            "Labels or verdicts, or clips in a folder for each class; repeat for several. "
            "The folders noise, background and other hold negative examples.",
        ),
    ] = None,
    audio: Annotated[
        Path | None,
        option(
            "FOLDER",
            "The folder of the recordings that the examples' labels name.",
            shown_default="beside the labels, or the archive",
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        option(
            "FILE",
            "Compare by a pretrained model too: an .onnx or .tflite file, a TOML card, "
            "or hf:OWNER/NAME/FILE.",
        ),
    ] = None,
    top: Annotated[int, option("N", "How many matches to list per class.", min=1)] = 100,
    embeddings: Annotated[
        Path | None,
        option(
            "FOLDER",
            "Where to keep the archive's embeddings for the next search.",
            shown_default="sedtool-out/embeddings",
        ),
    ] = None,
    format: Format = None,
    output: Output = None,
    force: Overwrite = False,
    keep_going: KeepGoing = False,
    allow_truncated: AllowTruncated = False,
    jobs: Jobs = None,
    label_options: LabelOptions = DEFAULTS,
) -> None:
    """List the sounds of an archive that are most like a few examples, without any training.

    Example: sedtool find archive/ --examples clips/owl --top 50 > finds.tsv
    """
    sedtool.find(
        given_or_piped(paths),
        examples=examples or [],
        audio=audio,
        encoder=encoder,
        top=top,
        embeddings=embeddings,
        output=output or "-",
        format=format,
        force=force,
        keep_going=keep_going,
        allow_truncated=allow_truncated,
        jobs=jobs,
        label_options=label_options,
    )
