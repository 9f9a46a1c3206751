"""From features or audio, and models, to frame probabilities and directions."""

from functools import partial
from pathlib import Path

from sedtool.core.errors import UsageError
from sedtool.core.paths import Paths, as_paths
from sedtool.execution.resumable import ResumableRun
from sedtool.inference.prediction import PredictionRun, Predictor
from sedtool.io.store import features, model, probabilities
from sedtool.io.store.kinds import OTHER, by_kind
from sedtool.io.store.workspace import Target


def predict(
    paths: Paths,
    *,
    models: Paths | None = None,
    direction_step: float | None = None,
    output: str | Path | None = None,
    force: bool = False,
    keep_going: bool = False,
    allow_truncated: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Path:
    """Write the probabilities for features files, audio files or folders, and return the path.

    Model files may be among `paths` too. An annotated recording in a features file is scored only
    by members that never saw it, and is left out if there are none.
    """
    given = by_kind(paths, features.KIND, model.KIND, OTHER)
    model_paths = as_paths([*by_kind(models or [], model.KIND)[model.KIND], *given[model.KIND]])
    if not model_paths:
        raise UsageError("no model among the inputs; give --model FILE")
    if not given[features.KIND] and not given[OTHER]:
        raise UsageError("nothing to predict on; give features, audio files or folders")
    predictor = Predictor(
        tuple(path.absolute() for path in model_paths),
        tuple(path.absolute() for path in given[features.KIND]),
        direction_step,
        allow_truncated,
    )
    prediction = PredictionRun(predictor, given[OTHER])
    target = Target.plan(
        output,
        kind=probabilities.KIND,
        name="probabilities",
        digest=prediction.digest,
        inputs=[*model_paths, *given[features.KIND], *(r.path for r in prediction.audio)],
        force=force,
        job=(predictor.model_digest, as_paths(paths)),
    )
    run = ResumableRun(keep_going, jobs, scheduler)
    return run.make(target, partial(prediction.write, run, target))
