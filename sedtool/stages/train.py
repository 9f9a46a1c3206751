"""From labelled features to a model."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from sedtool.core.errors import UsageError
from sedtool.core.paths import Paths
from sedtool.core.settings import FeatureSettings
from sedtool.execution.executors import workers
from sedtool.execution.processes import can_fork
from sedtool.execution.progress import without_bars
from sedtool.execution.threads import as_finished, cores
from sedtool.inference.models import check_features
from sedtool.io.atomic import replacing
from sedtool.io.store import features
from sedtool.io.store.model import Model, read_model, write_model
from sedtool.io.store.workspace import Target, digest_of
from sedtool.recipes.loading import Recipe, checked_recipe, default_recipe, load_recipe, recipe_path
from sedtool.sampling.assignment import Assignment, Material, member_seed
from sedtool.sampling.splits import HOLD_OUT, Fold, annotated, choose_folds, split
from sedtool.sampling.warm_start import inherited_recipe, starting_member
from sedtool.stages.inputs import by_kind, provenance

log = logging.getLogger(__name__)

MOST_ABREAST = 4  # Unless told otherwise, since each process takes a gigabyte.


class Threads(NamedTuple):
    """For one of TensorFlow's operations, and for several at once. None leaves it the choice."""

    within: int | None
    between: int | None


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

    def write(draft: Path) -> None:
        if unused := len(dataset.recordings) - len(annotated(dataset)):
            log.info("%d recordings are not annotated, and are not used", unused)
        if tasks[0].fold == HOLD_OUT:
            log.info("holding out a fifth of the recordings; --fold none trains on them too")
        pieces = [target.pieces / f"{key}.h5" for key in keys]
        waiting = {p: task for task, p in zip(tasks, pieces, strict=True) if not p.exists()}
        start_path = source.absolute() if init else None
        job = partial(_train_piece, [p.absolute() for p in given], start_path)
        _train_all(job, waiting, material.features, jobs, scheduler)
        members = [read_model(piece).members[0] for piece in pieces]
        made = provenance("train", recipe=loaded.name, seed=seed, features=given)
        made |= {"init": source} if init else {}
        model = Model(material.features, material.banks, members, None, made, target.digest)
        write_model(draft, model)

    return target.make(write)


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


def _train_all(
    job: Callable[[Threads, tuple[Assignment, Path]], None],
    waiting: Mapping[Path, Assignment],
    feature: FeatureSettings,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """A small network cannot keep several cores busy, so its members train side by side."""
    tasks = list(waiting.values())
    apart = bool(tasks) and not scheduler and all(t.settings.small for t in tasks) and can_fork()
    abreast = min(len(tasks), jobs or min(cores(), MOST_ABREAST)) if apart else 1
    # One thread an operation is as quick for them, and gives the same weights on any number.
    threads = Threads(1, (jobs or cores()) // abreast) if apart else Threads(jobs, jobs)
    work = [task.settings.work(feature) for task in tasks]
    items = [
        (replace(task, work_after=sum(work[n + abreast :: abreast]) / work[n]), piece)
        for n, (piece, task) in enumerate(waiting.items())
    ]
    if not (apart or scheduler):
        for item in items:
            job(threads, item)
        return
    with (
        without_bars() if abreast > 1 else nullcontext(),
        workers(abreast, scheduler, apart=True) as (executor, ahead),
    ):
        for (task, _), call in as_finished(executor, partial(job, threads), items, ahead=ahead):
            call.result()
            if scheduler:
                log.info("%s: done", task.title)


def _train_piece(
    paths: Sequence[Path], init: Path | None, threads: Threads, item: tuple[Assignment, Path]
) -> None:
    """Write one member as a model of its own. This may run in another process."""
    task, piece = item
    material = Material(features.open_together(paths))
    training, validation = material.corpora(task.fold, task.settings.validate)
    start = None
    if init:
        tested = set(material.dataset.recordings) - {clip.recording for clip in training.clips}
        start = starting_member(read_model(init), task.number, list(tested))

    from sedtool.networks.fitting.member import train_member
    from sedtool.networks.fitting.plan import limit_threads

    limit_threads(*threads)
    checkpoint = piece.with_suffix(".checkpoint")
    member = train_member(task, training, validation, checkpoint, start)
    with replacing(piece) as draft:
        write_model(draft, Model(material.features, [], [member]))
    checkpoint.unlink()
