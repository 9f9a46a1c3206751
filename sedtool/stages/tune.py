"""`tune`: from a model and its out-of-fold probabilities to a model with better settings."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Unpack

from sedtool.core.errors import UsageError
from sedtool.core.paths import Paths, as_paths
from sedtool.detection.options import DetectionOptions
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
from sedtool.tuning.verdict_thresholds import model_for_precision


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
        reviewed = given[probabilities.KIND]
        return _for_precision(
            model_paths, reviewed, Path(verdicts), precision, detection, output, force
        )
    if verdicts or precision is not None or any(value is not None for value in detection.values()):
        raise UsageError("for a known precision, give both --verdicts FILE and --precision P")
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
        name=_tuned_name(model_paths[0]),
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


def _for_precision(
    model_paths: list[Path],
    reviewed: list[Path],
    verdicts: Path,
    precision: float,
    detection: DetectionOptions,
    output: str | Path | None,
    force: bool,
) -> Path:
    source = load_models(model_paths)
    tuned, estimates = model_for_precision(source, verdicts, precision, detection, reviewed)
    by_class = {label: asdict(estimate) for label, estimate in estimates.items()}
    target = Target.plan(
        output,
        kind=model.KIND,
        name=_tuned_name(model_paths[0]),
        digest=digest_of(source.digest, tuned.detection, precision, by_class),
        inputs=[*model_paths, *reviewed, verdicts],
        force=force,
    )
    facts = {"models": model_paths, "verdicts": verdicts, "precision": precision}
    made = source.provenance | provenance("tune", **facts, estimates=by_class)
    tuned = replace(tuned, provenance=made, digest=target.digest)
    return target.make(lambda draft: write_model(draft, tuned))


def _tuned_name(model_path: Path) -> str:
    return f"{model_path.stem.rpartition('-')[0] or model_path.stem}-tuned"
