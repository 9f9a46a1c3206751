"""`tune`: from a model and its out-of-fold probabilities to a model with better settings."""

from pathlib import Path
from typing import Unpack

from sedtool.core.errors import UsageError
from sedtool.core.paths import Paths, as_paths
from sedtool.detection.options import DetectionOptions
from sedtool.evaluation.catalogue import MetricSettings
from sedtool.io.store import features, model, probabilities
from sedtool.io.store.kinds import by_kind
from sedtool.io.writer.outputs import OutputFile
from sedtool.stages.predict import predict
from sedtool.tuning.detection_settings import Objective
from sedtool.tuning.files import TuningFiles


def tune(
    paths: Paths,
    *,
    models: Paths | None = None,
    metric: str = "segment",
    figure: str | None = None,
    segment: float = MetricSettings.segment,
    collar: float = MetricSettings.collar,
    verdicts: str | Path | None = None,
    precision: float | None = None,
    output: str | Path | None = None,
    force: bool = False,
    jobs: int | None = None,
    **detection: Unpack[DetectionOptions],
) -> Path:
    """Write a copy of a model with each class's threshold and filters tuned, and return its path.

    `paths` hold the model, and labelled features or the model's probabilities for them. No member
    is tuned on recordings that it is later scored on. `figure` defaults to the F-measure or, for
    the metric "seld", to its score.

    With `verdicts` on a random sample, each class instead gets the lowest `min_score` that has the
    given `precision`. `detection` then repeats the options with which the sample was detected.
    """
    objective = Objective.checked(metric, figure, MetricSettings(segment=segment, collar=collar))
    given = by_kind(paths, model.KIND, probabilities.KIND, features.KIND)
    model_paths = as_paths([*by_kind(models or [], model.KIND)[model.KIND], *given[model.KIND]])
    if verdicts is not None and precision is not None:
        if not model_paths or given[features.KIND] or (metric, figure) != ("segment", None):
            raise UsageError("--verdicts goes with a model, and with no features, metric or figure")
        files = TuningFiles(model_paths, given[probabilities.KIND], output, force)
        return files.tune_for_precision(Path(verdicts), precision, detection)
    if verdicts or precision is not None or any(value is not None for value in detection.values()):
        raise UsageError("for a known precision, give both --verdicts FILE and --precision P")
    if not model_paths or not (given[probabilities.KIND] or given[features.KIND]):
        raise UsageError("give a model, and labelled features or its probabilities for them")
    inputs = [*model_paths, *given[probabilities.KIND], *given[features.KIND]]
    if output:  # A name that may not be written is refused before anything is predicted.
        OutputFile(output, model.KIND, inputs=inputs, force=force)
    predicted = given[probabilities.KIND] or [
        predict(given[features.KIND], models=model_paths, jobs=jobs)
    ]
    return TuningFiles(model_paths, predicted, output, force).tune_for(objective, inputs, jobs)
