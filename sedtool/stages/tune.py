"""`tune`: from a model and its out-of-fold probabilities to a model with better settings."""

from dataclasses import replace
from pathlib import Path

from sedtool.core.errors import UsageError
from sedtool.core.paths import Paths, as_paths
from sedtool.evaluation.catalogue import MetricSettings
from sedtool.inference.models import load_models
from sedtool.io.outputs import OutputFile
from sedtool.io.store import features, model, probabilities
from sedtool.io.store.container import Container, provenance
from sedtool.io.store.kinds import by_kind
from sedtool.io.store.model import write_model
from sedtool.io.store.predictions import read_predictions
from sedtool.io.store.workspace import Target, digest_of
from sedtool.stages.predict import predict
from sedtool.tuning.detection_settings import Objective
from sedtool.tuning.models import tuned_model, tuning_set


def tune(
    paths: Paths,
    *,
    models: Paths | None = None,
    metric: str = "segment",
    figure: str | None = None,
    segment: float = MetricSettings.segment,
    collar: float = MetricSettings.collar,
    output: str | Path | None = None,
    force: bool = False,
    jobs: int | None = None,
) -> Path:
    """Write a copy of a model with each class's threshold and filters tuned, and return its path.

    `paths` hold the model, and labelled features or the model's probabilities for them. No member
    is tuned on recordings that it is later scored on. `figure` defaults to the F-measure or, for
    the metric "seld", to its score.
    """
    objective = Objective.checked(metric, figure, MetricSettings(segment=segment, collar=collar))
    given = by_kind(paths, model.KIND, probabilities.KIND, features.KIND)
    model_paths = as_paths([*by_kind(models or [], model.KIND)[model.KIND], *given[model.KIND]])
    if not model_paths or not (given[probabilities.KIND] or given[features.KIND]):
        raise UsageError("give a model, and labelled features or its probabilities for them")
    inputs = [*model_paths, *given[probabilities.KIND], *given[features.KIND]]
    if output:  # A name that may not be written is refused before anything is predicted.
        OutputFile(output, model.KIND, inputs=inputs, force=force)
    source = load_models(model_paths)
    predicted = given[probabilities.KIND] or [
        predict(given[features.KIND], models=model_paths, jobs=jobs)
    ]
    data = tuning_set(read_predictions(predicted), source, objective)
    target = Target.plan(
        output,
        kind=model.KIND,
        name=f"{model_paths[0].stem.rpartition('-')[0] or model_paths[0].stem}-tuned",
        digest=digest_of(source.digest, sorted(Container(p).digest for p in predicted), objective),
        inputs=[*inputs, *predicted],
        force=force,
    )

    def write(draft: Path) -> None:
        tuned, scores = tuned_model(source, data, jobs)
        facts = {"models": model_paths, "metric": metric, "figure": objective.figure} | scores
        made = source.provenance | provenance("tune", **facts)
        write_model(draft, replace(tuned, provenance=made, digest=target.digest))

    return target.make(write)
