"""From features or audio, and models, to frame probabilities and directions."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sedtool.core.errors import UsageError
from sedtool.core.paths import Paths, as_paths
from sedtool.encoders.files import EncoderFile, is_encoder
from sedtool.execution.resumable import ResumableRun
from sedtool.inference.encoder_classes import EncoderPredictor, EncoderRun, read_class_list
from sedtool.inference.prediction import PredictionRun, Predictor
from sedtool.io.store import features, model, probabilities
from sedtool.io.store.kinds import OTHER, by_kind
from sedtool.io.store.workspace import Target


def predict(
    paths: Paths,
    *,
    models: Paths | None = None,
    only: Sequence[str] = (),
    class_list: str | Path | None = None,
    encoder: str | Path | None = None,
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
    only by members that never saw it, and is left out if there are none. `encoder` is the new
    path of the model's encoder, if it has moved.

    A pretrained encoder as the model gives its own classes: all, or those that `only` and the file
    `class_list` name.
    """
    given = by_kind(paths, features.KIND, model.KIND, OTHER)
    model_paths = as_paths([*as_paths(models), *given[model.KIND]])
    if not model_paths:
        raise UsageError("no model among the inputs; give --model FILE")
    if not given[features.KIND] and not given[OTHER]:
        raise UsageError("nothing to predict on; give features, audio files or folders")
    classes = (*only, *(read_class_list(class_list) if class_list else ()))
    prediction: PredictionRun | EncoderRun
    if any(map(is_encoder, model_paths)):
        if len(model_paths) > 1 or given[features.KIND] or encoder or direction_step:
            raise UsageError(
                "an encoder as --model takes audio, and no other model, --encoder or "
                "--direction-step; drop them"
            )
        name = EncoderFile(str(model_paths[0])).absolute
        prediction = EncoderRun(EncoderPredictor(name, classes, allow_truncated), given[OTHER])
        model_paths = prediction.predictor.encoder.paths
    elif classes:
        raise UsageError("--only and --class-list choose among an encoder's classes; drop them")
    else:
        predictor = Predictor(
            tuple(path.absolute() for path in by_kind(model_paths, model.KIND)[model.KIND]),
            tuple(path.absolute() for path in given[features.KIND]),
            direction_step,
            allow_truncated,
            EncoderFile(str(encoder)).absolute if encoder else None,
        )
        prediction = PredictionRun(predictor, given[OTHER])
    target = Target.plan(
        output,
        kind=probabilities.KIND,
        name="probabilities",
        digest=prediction.digest,
        inputs=[
            *model_paths,
            *given[features.KIND],
            *filter(None, [class_list]),
            *(r.path for r in prediction.audio),
        ],
        force=force,
        job=(prediction.predictor.model_digest, as_paths(paths)),
    )
    run = ResumableRun(keep_going, jobs, scheduler)
    return run.make(target, partial(prediction.write, run, target))
