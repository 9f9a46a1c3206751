"""From audio and labels to a features file."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths, as_paths
from sedtool.execution.resumable import ResumableRun
from sedtool.features.catalogue import ARRAY
from sedtool.features.extraction import Extraction
from sedtool.features.feature import FeatureOptions, SecondsOption
from sedtool.io.annotations.checked_time import checked_file
from sedtool.io.annotations.reading import label_suffixes
from sedtool.io.datasets import find_dataset
from sedtool.io.datasets.finding import without_unlabelled
from sedtool.io.names import suffix
from sedtool.io.store import features
from sedtool.io.store.container import provenance
from sedtool.io.store.kinds import AUDIO, by_kind
from sedtool.io.store.model import read_model
from sedtool.io.store.workspace import Target


def extract(
    paths: Paths,
    *,
    labels: Paths | None = None,
    tags_from_folders: bool = False,
    checked: str | Path | None = None,
    keep_unlabelled: bool = False,
    feature: str | None = None,
    encoder: str | Path | None = None,
    like: str | Path | None = None,
    folds: int | None = None,
    rate: int | None = None,
    hop: SecondsOption | None = None,
    windows: Sequence[SecondsOption] | None = None,
    bands: int | None = None,
    low: float | None = None,
    high: float | None = None,
    label_options: LabelOptions = DEFAULTS,
    output: str | Path | None = None,
    force: bool = False,
    keep_going: bool = False,
    allow_truncated: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Path:
    """Write the features of audio files, folders or a data set, and return the file's path.

    `labels` are one or several files or folders of events, tags or verdicts. Recordings and long
    stretches that they do not cover are stored only with `keep_unlabelled`. `checked` is where the
    labels are complete: "whole", "span", "events" or a table of stretches.

    `hop` and `windows` are seconds, also as a ratio such as "1024/44100". With `keep_going`, bad
    recordings raise `PartialResult` once the good ones are written. `allow_truncated` keeps what
    can be decoded of a file that is cut short. `like` is a model whose features to make.
    `encoder` is a pretrained model whose embeddings to add: a file, a card or hf:OWNER/NAME/FILE.
    """
    options = FeatureOptions.parse(rate, hop, windows, bands, low, high)
    model = read_model(like) if like else None
    given = by_kind(paths, AUDIO)[AUDIO]
    arrays = (model.features.name if model else feature) == ARRAY
    dataset = find_dataset(
        given,
        labels=labels,
        tags_from_folders=tags_from_folders,
        checked=checked,
        folds=folds,
        arrays=arrays,
        options=label_options,
        skip_absent=keep_going,
    )
    label_paths = as_paths(labels)
    audio_paths = [recording.path for recording in dataset.recordings]
    if label_paths and not keep_unlabelled:
        dataset = without_unlabelled(dataset)
    run = ResumableRun(keep_going, jobs, scheduler)
    extraction = Extraction(
        dataset,
        run,
        feature=feature,
        options=options,
        like=model,
        encoder=encoder,
        allow_truncated=allow_truncated,
        checked_is_given=checked is not None,
        keep_unchecked=keep_unlabelled,
    )

    # The name of the one input, or of the folder that holds them all.
    title = Path(os.path.commonpath([path.absolute() for path in given])).resolve().stem
    # Layouts find their own label files, so an output that is named like one may be one.
    label_file = output if suffix(str(output)) in label_suffixes(label_options) else None
    named = filter(
        None, [*label_paths, checked_file(checked), label_options.class_map, label_file, like]
    )
    target = Target.plan(
        output,
        kind=features.KIND,
        name=f"{title}-{extraction.settings.name}",
        digest=extraction.digest,
        inputs=[*audio_paths, *named],
        force=force,
        job=(extraction.settings, given),
    )
    made = provenance(
        "extract",
        title=title,
        labels=label_paths if label_paths[1:] else next(iter(label_paths), None),
    )
    return run.make(target, partial(extraction.write, target, made))
