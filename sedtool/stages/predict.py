"""From features or audio, and models, to frame probabilities and directions."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sedtool.core.errors import UsageError
from sedtool.core.paths import Paths, as_paths
from sedtool.encoders.files import is_encoder
from sedtool.execution.resumable import ResumableRun
from sedtool.inference.encoder_classes import EncoderRun, read_class_list
from sedtool.inference.prediction import PredictionRun, Predictor
from sedtool.io.store import features, model, probabilities
from sedtool.io.store.kinds import AUDIO, by_kind
from sedtool.io.store.workspace import Target


def predict(
    paths: Paths,
    *,
    models: Paths | None = None,
    only: Sequence[str] = (),
    class_list: str | Path | None = None,
    encoder: str | Path | None = None,
    fold: int | None = None,
    direction_step: float | None = None,
    output: str | Path | None = None,
    force: bool = False,
    keep_going: bool = False,
    allow_truncated: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Path:
    """Write the probabilities for features files, audio files or folders, and return the path.

    Model files may be among `paths` too. An annotated recording in a features file is predicted
    only by members that never saw it, and is left out if there are none. `fold` keeps only that
    fold's recordings. `encoder` is the new path of the model's encoder, if it has moved.

    A pretrained encoder as the model gives its own classes: all, or those that `only` and the file
    `class_list` name.
    """
    given = by_kind(paths, features.KIND, model.KIND, AUDIO)
    features_paths, audio = given[features.KIND], given[AUDIO]
    model_paths = as_paths([*as_paths(models), *given[model.KIND]])
    if not model_paths:
        raise UsageError("no model among the inputs; give --model FILE")
    if not features_paths and not audio:
        raise UsageError("nothing to predict on; give features, audio files or folders")
    if fold is not None and audio:
        raise UsageError("--fold chooses among the recordings of features; extract the audio first")
    classes = (*only, *(read_class_list(class_list) if class_list else ()))
    prediction: PredictionRun | EncoderRun
    if any(map(is_encoder, model_paths)):
        if len(model_paths) > 1 or features_paths or encoder or direction_step:
            raise UsageError(
                "an encoder as --model takes audio, and no other model, --encoder or "
                "--direction-step; drop them"
            )
        prediction = EncoderRun(model_paths[0], audio, classes, allow_truncated)
    elif classes:
        raise UsageError("--only and --class-list choose among an encoder's classes; drop them")
    else:
        predictor = Predictor.of(
            model_paths, features_paths, direction_step, allow_truncated, encoder
        )
        prediction = PredictionRun(predictor, audio, fold)
    target = Target.plan(
        output,
        kind=probabilities.KIND,
        name="probabilities",
        digest=prediction.digest,
        inputs=[*prediction.inputs, *as_paths(class_list)],
        force=force,
        job=(prediction.predictor.model_digest, as_paths(paths), fold),
    )
    run = ResumableRun(keep_going, jobs, scheduler)
    return run.make(target, partial(prediction.write, run, target))
