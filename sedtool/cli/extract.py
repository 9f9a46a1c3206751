from functools import partial
from pathlib import Path
from typing import Annotated

import sedtool
from sedtool.cli.label_options import Checked, with_label_options
from sedtool.cli.options import (
    AllowTruncated,
    Force,
    Jobs,
    KeepGoing,
    Output,
    Paths,
    Scheduler,
    flag,
    given_or_piped,
    option,
    print_paths,
)
from sedtool.core.label_options import DEFAULTS, LabelOptions

_feature_option = partial(
    option, panel="Feature settings (by default, those of the chosen feature)"
)


@with_label_options
def extract(
    paths: Paths = None,
    labels: Annotated[
        list[Path] | None,
        option(
            "PATH",
            "A file or folder of events, tags or verdicts; repeat for several.",
            shown_default="the data set's, or beside the audio",
        ),
    ] = None,
    tags_from_folders: Annotated[
        bool,
        flag(
            "--tags-from-folders",
            "Tag each recording that has no labels with its folder's name. "
            "The folders noise, background and other hold negatives.",
        ),
    ] = False,
    checked: Checked = None,
    keep_unlabelled: Annotated[
        bool,
        flag(
            "--keep-unlabelled",
            "Also store the recordings and long stretches that the labels do not cover.",
        ),
    ] = False,
    feature: Annotated[
        str | None,
        option(
            "NAME",
            "logmel, spatial, intensity, mbe, bin-mbe, bin-mul-mbe, bin-fft, waveform, "
            "or array for .npy frames.",
            shown_default="chosen from the data",
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        option(
            "FILE",
            "Add the embeddings of a pretrained model: an .onnx or .tflite file, "
            "its TOML card, or hf:OWNER/NAME/FILE.",
        ),
    ] = None,
    like: Annotated[
        Path | None, option("MODEL", "Use the feature settings that this model was trained with.")
    ] = None,
    folds: Annotated[
        int | None, option("N", "Split the recordings into N folds for cross-validation.")
    ] = None,
    rate: Annotated[
        int | None, _feature_option("HZ", "Resample to this rate.", min=1, max=10**6)
    ] = None,
    hop: Annotated[
        str | None, _feature_option("SECONDS", "Time between frames, as 0.02 or 1024/44100.")
    ] = None,
    window: Annotated[
        list[str] | None,
        _feature_option("SECONDS", "Length of the analysis window; repeat for several."),
    ] = None,
    bands: Annotated[
        int | None, _feature_option("N", "Number of mel bands.", min=1, max=4096)
    ] = None,
    low: Annotated[float | None, _feature_option("HZ", "Lowest frequency.")] = None,
    high: Annotated[float | None, _feature_option("HZ", "Highest frequency.")] = None,
    output: Output = None,
    force: Force = False,
    keep_going: KeepGoing = False,
    allow_truncated: AllowTruncated = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    label_options: LabelOptions = DEFAULTS,
) -> None:
    """Turn audio files, folders or a data set into features, with their labels and folds.

    Example: sedtool extract recordings/ --labels labels.tsv | sedtool train -o birds.h5
    """
    made = sedtool.extract(
        given_or_piped(paths),
        labels=labels,
        tags_from_folders=tags_from_folders,
        checked=checked,
        keep_unlabelled=keep_unlabelled,
        feature=feature,
        encoder=encoder,
        like=like,
        folds=folds,
        rate=rate,
        hop=hop,
        windows=window,
        bands=bands,
        low=low,
        high=high,
        label_options=label_options,
        output=output,
        force=force,
        keep_going=keep_going,
        allow_truncated=allow_truncated,
        jobs=jobs,
        scheduler=scheduler,
    )
    print_paths([made])
