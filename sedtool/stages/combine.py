"""From several models, or several probabilities files, to their average."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sedtool.core.errors import InputError, UsageError
from sedtool.core.paths import Paths, as_paths
from sedtool.detection.aligning import check_classes
from sedtool.inference.averaging import MeanScores, changed, mean_model
from sedtool.inference.ensemble import Ensemble
from sedtool.inference.models import check_features
from sedtool.io.store import model, probabilities
from sedtool.io.store.model import Model, read_model, write_model
from sedtool.io.store.probabilities import ProbabilitiesFile, write_probabilities
from sedtool.io.store.workspace import Target, digest_of
from sedtool.stages.inputs import by_kind, provenance

log = logging.getLogger(__name__)

LEAST_WEIGHT = 1e-6


def combine(
    paths: Paths,
    *,
    weights: Sequence[float] | None = None,
    weights_from: Paths | None = None,
    merge_runs: bool = False,
    output: str | Path | None = None,
    force: bool = False,
) -> Path:
    """Write the average of models or of probabilities files, and return its path.

    `weights` has one for each file. `weights_from` names the models' cross-validated probabilities:
    each fold's members then count as 1 - their SELD score. Repeated runs stay apart unless
    `merge_runs`.
    """
    given = by_kind(paths, model.KIND, probabilities.KIND)
    kinds = [kind for kind in (model.KIND, probabilities.KIND) if given[kind]]
    if len(kinds) != 1:
        raise UsageError("give either models or probabilities files to combine")
    inputs, judged = given[kinds[0]], as_paths(weights_from)
    shares = _shares(weights, len(inputs))
    made = provenance("combine", inputs=[path.absolute() for path in inputs], weights=shares)

    def planned(digests: list[str]) -> Target:
        digest, name = digest_of("combine", digests, shares, merge_runs), f"combined-{kinds[0]}"
        return Target.plan(output, name=name, digest=digest, inputs=inputs + judged, force=force)

    if kinds[0] == model.KIND:
        models = _alike_models(inputs, merge_runs)
        mean = mean_model(models, shares)
        mean = _weighted_by_fold(mean, judged) if judged else mean
        _mention_runs({track.run for track in Ensemble(mean).tracks})
        target = planned(
            [m.digest for m in models] + [ProbabilitiesFile(path).digest for path in judged]
        )
        model_made = replace(mean, provenance=made, digest=target.digest)
        return target.make(lambda draft: write_model(draft, model_made))

    if judged:
        raise UsageError("--weights-from weighs a model's folds; give probabilities --weight")
    average = MeanScores([ProbabilitiesFile(path) for path in inputs], shares, merge_runs)
    info, references = replace(average.info, provenance=made), average.references()
    _mention_runs(set(info.runs))
    target = planned([file.digest for file in average.files])
    return target.make(
        lambda draft: write_probabilities(
            draft, average.blocks, info=info, references=references, digest=target.digest
        )
    )


def _shares(weights: Sequence[float] | None, files: int) -> list[float]:
    weights = [1.0] * files if weights is None else weights
    if len(weights) != files:
        raise UsageError(
            f"{len(weights)} weight(s) for {files} distinct file(s); give one for each"
        )
    if not all(0 < weight < math.inf for weight in weights):
        raise UsageError("a weight has to be a positive number; leave out a file that has none")
    return [max(weight / max(weights), LEAST_WEIGHT) for weight in weights]


def _alike_models(paths: Sequence[Path], merge_runs: bool) -> list[Model]:
    models = [read_model(path) for path in paths]
    for path, each in zip(paths, models, strict=True):
        check_classes(path, each.classes, paths[0], models[0].classes)
        try:
            check_features(path, each.features, models[0].features, f"{paths[0]} takes")
        except InputError as error:
            raise InputError(f"{error}, or combine their probabilities") from error
    if not merge_runs:
        return models
    return [replace(each, members=[changed(m, run=1) for m in each.members]) for each in models]


def _weighted_by_fold(mean: Model, judged: Sequence[Path]) -> Model:
    """A fold's weight matters only where several folds' members meet, so never on its test part."""
    from sedtool.stages.evaluate import evaluate

    recordings = [r for path in judged for r in ProbabilitiesFile(path).info.recordings]
    folds = {member.info.fold for member in mean.members}
    if (
        len(folds) < 2
        or folds != {recording.fold for recording in recordings}
        or any(
            m.info.fold != r.fold and not m.info.saw(r.fingerprint)
            for m in mean.members
            for r in recordings
        )
    ):
        raise InputError(
            f"{judged[0]}: does not hold the test recordings of each of these models' folds, or "
            "there is just one; give what `predict` makes of the features that they trained on"
        )
    results = evaluate(judged, metrics="dcase2019")["dcase2019"]["folds"]
    weights = {int(fold): 1 - result["seld_score"] for fold, result in results.items()}
    for fold, weight in weights.items():
        log.info("fold %d has the weight %.3f", fold, weight)
    members = [
        changed(m, weight=m.info.weight * max(weights[m.info.fold or 0], LEAST_WEIGHT))
        for m in mean.members
    ]
    return replace(mean, members=members)


def _mention_runs(runs: set[int]) -> None:
    if len(runs) > 1:
        log.info("the %d runs stay apart; --merge-runs averages them too", len(runs))
