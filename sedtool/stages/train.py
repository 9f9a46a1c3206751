"""From labelled features to a model."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from sedtool.core.errors import UsageError
from sedtool.core.paths import Paths
from sedtool.core.settings import FeatureSettings
from sedtool.core.workers import as_finished
from sedtool.inference.models import check_features
from sedtool.io.atomic import replacing
from sedtool.io.store import features
from sedtool.io.store.model import Model, read_model, write_model
from sedtool.io.store.workspace import Target, digest_of
from sedtool.recipes.loading import Recipe, checked_recipe, default_recipe, load_recipe, recipe_path
from sedtool.stages.batch import workers
from sedtool.stages.inputs import by_kind, provenance
from sedtool.training.assignment import Assignment, Material, member_seed
from sedtool.training.splits import HOLD_OUT, Fold, annotated, choose_folds, split
from sedtool.training.starting import inherited_recipe, starting_member

log = logging.getLogger(__name__)


def train(
    paths: Paths,
    *,
    recipe: str | Path | None = None,
    init: str | Path | None = None,
    fold: int | str | Sequence[int] = "all",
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

    The model has the recipe's members for each test fold and each of `runs` repetitions. `run` and
    `member`, counted from 1, train just that part of it. `settings` replace the recipe's values.
    `init` is a model to continue from, which brings its own recipe.
    """
    given = by_kind(paths, features.KIND)[features.KIND]
    if not given:
        raise UsageError("nothing to train on; give a features file")
    files = features.open_together(given)
    material = Material(files)
    dataset = material.dataset
    feature, digests = material.features.name, [file.digest for file in files]
    if init is None:
        source = recipe_path(recipe or default_recipe(dataset, material.features))
        loaded = load_recipe(source, feature=feature, settings=settings)
    elif recipe is None:
        source, start = Path(init), read_model(init)
        check_features(given[0], material.features, start.features, f"{init} takes")
        loaded = checked_recipe(inherited_recipe(start), source, feature=feature, settings=settings)
        digests.append(start.digest)
    else:
        raise UsageError("--init brings its own recipe; drop --recipe, and change keys with --set")
    repetitions = range(1, runs + 1) if run is None else [run]
    tasks = _assignments(loaded, choose_folds(dataset, fold), repetitions, member, seed)
    tasks = _with_work_after(tasks, material.features)
    for task in tasks:
        task.settings.check(material.features, dataset.events)
        split(dataset, task.fold, task.settings.validate)

    keys = [digest_of(digests, task.settings, task.fold, task.run, task.seed) for task in tasks]
    target = Target.plan(
        output,
        name=f"{files[0].provenance.get('title', 'model')}-{loaded.name}",
        digest=digest_of(keys),
        inputs=[*given, source],
        force=force,
    )
    with target.claimed() as needed:
        if needed:
            if unused := len(dataset.recordings) - len(annotated(dataset)):
                log.info("%d recordings are not annotated, and are not used", unused)
            if tasks[0].fold == HOLD_OUT:
                log.info("holding out a fifth of the recordings; --fold none trains on them too")
            pieces = [target.pieces / f"{key}.h5" for key in keys]
            waiting = [item for item in zip(tasks, pieces, strict=True) if not item[1].exists()]
            job = partial(
                _train_piece,
                [p.absolute() for p in given],
                source.absolute() if init else None,
                jobs,
            )
            if scheduler is None:
                for item in waiting:
                    job(item)
            else:
                with workers(jobs, scheduler) as (executor, ahead):
                    for (task, _), call in as_finished(executor, job, waiting, ahead=ahead):
                        call.result()
                        log.info("%s: done", task.title)
            members = [read_model(piece).members[0] for piece in pieces]
            made = provenance("train", recipe=loaded.name, seed=seed, features=given)
            made |= {"init": source} if init else {}
            model = Model(material.features, material.banks, members, None, made, target.digest)
            with target.drafting() as draft:
                write_model(draft, model)
    return target.path


def _assignments(
    recipe: Recipe, folds: Sequence[Fold], runs: Sequence[int], member: int | None, seed: int
) -> list[Assignment]:
    numbers = range(1, len(recipe.members) + 1)
    if member not in (None, *numbers):
        raise UsageError(f"--member is {member}, but {recipe.name} has members 1 to {len(numbers)}")
    if min(runs, default=0) < 1 or seed < 0:
        raise UsageError("runs count from 1, and the seed from 0")
    places = list(product(runs, folds, numbers if member is None else [member]))
    tasks = []
    for run, fold, number in places:
        settings = recipe.members[number - 1]
        title = [settings.network]
        title += [f"member {number}/{len(numbers)}"] * (len(numbers) > 1)
        title += [f"fold {fold}"] * isinstance(fold, int) + [f"run {run}"] * (max(runs) > 1)
        own_seed = member_seed(seed, fold, run, number)
        tasks.append(Assignment(settings, fold, run, own_seed, " ".join(title), number=number))
    return tasks


def _with_work_after(tasks: Sequence[Assignment], feature: FeatureSettings) -> list[Assignment]:
    work = [task.settings.work(feature) for task in tasks]
    return [replace(t, work_after=sum(work[n + 1 :]) / work[n]) for n, t in enumerate(tasks)]


def _train_piece(
    paths: Sequence[Path], init: Path | None, jobs: int | None, item: tuple[Assignment, Path]
) -> None:
    """Write one member as a model of its own. This may run on a cluster's worker."""
    task, piece = item
    material = Material(features.open_together(paths))
    training, validation = material.corpora(task.fold, task.settings.validate)
    start = None
    if init:
        tested = set(material.dataset.recordings) - {clip.recording for clip in training.clips}
        start = starting_member(read_model(init), task.number, list(tested))

    from sedtool.networks.member import train_member
    from sedtool.networks.plan import limit_threads

    limit_threads(jobs)
    checkpoint = piece.with_suffix(".checkpoint")
    member = train_member(task, training, validation, checkpoint, start)
    with replacing(piece) as draft:
        write_model(draft, Model(material.features, [], [member]))
    checkpoint.unlink()
