"""From labelled features to a model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sedtool.core.errors import UsageError
from sedtool.core.paths import Paths
from sedtool.io.store import features, model
from sedtool.io.store.container import provenance
from sedtool.io.store.kinds import by_kind
from sedtool.io.store.workspace import Target, digest_of
from sedtool.networks.training import train_members
from sedtool.sampling.member_tasks import choose_recipe, log_use_of_labels, member_tasks
from sedtool.sampling.splits import FoldOption
from sedtool.sampling.training_data import TrainingData
from sedtool.sampling.unlabelled_events import log_unlabelled_events


def train(
    paths: Paths,
    *,
    recipe: str | Path | None = None,
    init: str | Path | None = None,
    fold: FoldOption = "all",
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    runs: int = 1,
    run: int | None = None,
    member: int | None = None,
    output: str | Path | None = None,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Path:
    """Train a model on features files and return its path. An interrupted call resumes.

    The model has the recipe's members for each test fold and each of `runs` repetitions. Without
    folds, members that learn from everything predict new audio, and others a held-out fifth.
    `run` and `member`, counted from 1, train just that part of the model. `settings` replace the
    recipe's values. `init` is a model to continue from, which brings its own recipe.
    """
    given = by_kind(paths, features.KIND)[features.KIND]
    if not given:
        raise UsageError("nothing to train on; give a features file")
    data, start = TrainingData(given), Path(init) if init else None
    chosen = choose_recipe(data, recipe, init=start, settings=settings)
    repetitions = range(1, runs + 1) if run is None else [run]
    tasks = member_tasks(data, chosen, fold=fold, runs=repetitions, member=member, seed=seed)

    sources = data.digests, start and model.read_model(start).digest
    keys = [digest_of(sources, t.settings, t.fold, t.evaluation_only, t.run, t.seed) for t in tasks]
    target = Target.plan(
        output,
        kind=model.KIND,
        name=f"{data.files[0].provenance.get('title', 'model')}-{chosen.name}",
        digest=digest_of(keys),
        inputs=[*given, chosen.path],
        force=force,
    )

    def write(draft: Path) -> None:
        log_use_of_labels(data, tasks, fold)
        pieces = {target.pieces / f"{key}.h5": task for key, task in zip(keys, tasks, strict=True)}
        members = train_members(data, pieces, init=start, jobs=jobs, scheduler=scheduler)
        made = provenance("train", recipe=chosen.name, seed=seed, features=given)
        made |= {"init": start} if start else {}
        trained = model.Model(data.features, data.banks, members, None, made, target.digest)
        model.write_model(draft, trained)
        if all(task.settings.small for task in tasks):
            log_unlabelled_events(trained, data)

    return target.make(write)
