"""`combine`: from several models, or several probabilities files, to their average."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from sedtool.core.errors import UsageError
from sedtool.core.paths import Paths, as_paths
from sedtool.inference.averaging import (
    check_test_folds,
    mean_model,
    relative_weights,
    weighted_by_fold,
)
from sedtool.inference.ensemble import Ensemble
from sedtool.inference.mean_probabilities import MeanProbabilities
from sedtool.inference.models import read_alike_models
from sedtool.io.store import model, probabilities
from sedtool.io.store.container import Container, provenance
from sedtool.io.store.kinds import by_kind
from sedtool.io.store.model import write_model
from sedtool.io.store.probabilities import ProbabilitiesFile, write_probabilities
from sedtool.io.store.workspace import Target, digest_of

log = logging.getLogger(__name__)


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
    each fold's members then get the weight 1 - their SELD score. Repeated runs stay apart unless
    `merge_runs`.
    """
    given = by_kind(paths, model.KIND, probabilities.KIND)
    kinds = [kind for kind in (model.KIND, probabilities.KIND) if given[kind]]
    if len(kinds) != 1:
        raise UsageError("give either models or probabilities files to combine")
    (kind,), held_out = kinds, as_paths(weights_from)
    if held_out and kind != model.KIND:
        raise UsageError("--weights-from weighs a model's folds; give probabilities --weight")
    inputs, relative = given[kind], relative_weights(weights, len(given[kind]))
    made = provenance("combine", inputs=[path.absolute() for path in inputs], weights=relative)
    digests = [Container(path).digest for path in inputs + held_out]
    digest, name = digest_of("combine", digests, relative, merge_runs), f"combined-{kind}"
    target = Target.plan(
        output, kind=kind, name=name, digest=digest, inputs=inputs + held_out, force=force
    )

    if kind == model.KIND:
        mean = mean_model(read_alike_models(inputs), relative, merge_runs=merge_runs)
        if held_out:
            from sedtool.stages.evaluate import evaluate  # Only this rare option needs it.

            check_test_folds(mean, [ProbabilitiesFile(path) for path in held_out])
            by_fold = evaluate(held_out, metrics="dcase2019")["dcase2019"]["folds"]
            mean = weighted_by_fold(mean, {int(k): 1 - s["seld_score"] for k, s in by_fold.items()})
        tracks = Ensemble(mean).tracks
        write = partial(write_model, model=replace(mean, provenance=made, digest=target.digest))
    else:
        average = MeanProbabilities([ProbabilitiesFile(p) for p in inputs], relative, merge_runs)
        tracks = average.info.tracks
        write = partial(
            write_probabilities,
            blocks=average.blocks,
            info=replace(average.info, provenance=made),
            references=average.references(),
            digest=target.digest,
        )
    if (runs := len({key.run for key in tracks})) > 1:
        log.info("the %d runs stay apart; --merge-runs averages them too", runs)
    return target.make(write)
