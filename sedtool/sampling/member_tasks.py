"""The members that a `train` command asks for: one for each run, test part and network."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sedtool.core.errors import UsageError
from sedtool.core.wording import first_few
from sedtool.inference.models import check_features
from sedtool.io.store.model import read_model
from sedtool.recipes.loading import Recipe, checked_recipe, default_recipe, load_recipe
from sedtool.recipes.schema import NetworkRecipe
from sedtool.sampling.splits import (
    HOLD_OUT,
    Fold,
    FoldOption,
    development_part,
    member_folds,
    split,
)
from sedtool.sampling.training_data import MIN_ABSENT_ROWS, TrainingData
from sedtool.sampling.warm_start import inherited_recipe

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MemberTask:
    """One member to be trained."""

    settings: NetworkRecipe
    fold: Fold
    run: int
    number: int  # among the recipe's members, from 1
    seed: int
    title: str
    evaluation_only: bool = False  # Another member learns from its test part too.
    work_after: float = 0  # of the members that follow, as a multiple of this one's


def choose_recipe(
    data: TrainingData,
    recipe: str | Path | None,
    *,
    init: Path | None,
    settings: Mapping[str, Any] | None,
) -> Recipe:
    """Return the named recipe, that of the model `init`, or the default for the data."""
    feature = data.features.name
    if init is None:
        recipe = recipe or default_recipe(data.dataset, data.features)
        return load_recipe(recipe, feature=feature, settings=settings)
    if recipe is not None:
        raise UsageError("--init brings its own recipe; drop --recipe, and change keys with --set")
    start = read_model(init)
    check_features(data.files[0].path, data.features, start.features, f"{init} takes")
    return checked_recipe(inherited_recipe(start), init, feature=feature, settings=settings)


def member_tasks(
    data: TrainingData,
    recipe: Recipe,
    *,
    fold: FoldOption,
    runs: Sequence[int],
    member: int | None,
    seed: int,
) -> list[MemberTask]:
    """Return the tasks, or refuse at once what one of them could not train on."""
    numbers = range(1, len(recipe.members) + 1)
    if member not in (None, *numbers):
        raise UsageError(f"--member is {member}, but {recipe.name} has members 1 to {len(numbers)}")
    if min(runs, default=0) < 1 or seed < 0:
        raise UsageError("runs count from 1, and the seed from 0")
    folds, tasks = member_folds(data.dataset, fold), []
    for run, test, number in product(runs, folds, numbers if member is None else [member]):
        settings = recipe.members[number - 1]
        if test is None and len(folds) > 1 and settings.validate == "test":
            settings = msgspec.structs.replace(settings, validate="training")
        data.check(settings)
        split(data.dataset, test, settings.validate)

        title = settings.network
        if len(numbers) > 1:
            title += f" member {number}/{len(numbers)}"
        if test is not None:
            title += " hold-out" if test == HOLD_OUT else f" fold {test}"
        if max(runs) > 1:
            title += f" run {run}"
        member_seed = _member_seed(seed, test, run, number)
        evaluation_only = test is not None and None in folds
        tasks.append(MemberTask(settings, test, run, number, member_seed, title, evaluation_only))
    return tasks


def log_use_of_labels(data: TrainingData, tasks: Sequence[MemberTask], fold: FoldOption) -> None:
    """Tell the user which recordings are held out, and what will not be learned."""
    dataset = data.dataset
    annotated, labelled = dataset.annotated(), development_part(dataset)
    if unused := len(dataset.recordings) - len(annotated):
        log.info("%d recordings are not annotated, and are not used", unused)
    if reserved := len(annotated) - len(labelled):
        log.info("%d recordings belong to an evaluation set, and are not trained on", reserved)
    if guesses := sum(recording.is_unreviewed for recording in labelled):
        log.warning(
            "%d clips are from a folder in which nothing was changed, so a model's own guesses are "
            "learned as truth; delete or move the wrong clips, and extract again",
            guesses,
        )
    if unopposed := data.never_absent:
        log.warning(
            "the labels never say where %s is absent, so the model may hear it everywhere; add "
            "absent rows, or recordings without it",
            first_few(unopposed),
        )
    if scarce := data.seldom_absent():
        log.warning(
            "only a few rows say where %s is absent, so the model may hear it in plain background; "
            "give it %d or more: `review` this model's detections, and train again on all verdicts",
            *(first_few(scarce), MIN_ABSENT_ROWS),
        )
    kinds = {(task.fold, task.settings.validate) for task in tasks}
    splits = {kind: split(dataset, *kind) for kind in kinds}
    if stand_in := next((task for task in tasks if task.evaluation_only), None):
        log.info(
            "training on all %d recordings, and again without %d of them for a fair score; "
            "--fold none skips that",
            *(len(labelled), len(splits[stand_in.fold, stand_in.settings.validate].test)),
        )
    elif fold == "all" and tasks[0].fold is None:
        log.info("every recording is needed to learn the classes, so none is held out for a score")
    if any(validate != "none" and not parts.validation for (_, validate), parts in splits.items()):
        log.info("no recording can be spared for validation, so the last epoch is kept")
    learned = data.classes_in(list({r for parts in splits.values() for r in parts.training}))
    if lost := sorted(set(data.classes_in(labelled)) - set(learned)):
        log.warning(
            "only the test fold has %s, which this model will not learn; --fold none learns it",
            ", ".join(lost),
        )


def _member_seed(seed: int, fold: Fold, run: int, number: int) -> int:
    """Return a seed that is the same whether the member is trained alone or with the others."""
    entropy = [seed, abs(fold) if isinstance(fold, int) else 0, run, number]
    return int(np.random.SeedSequence(entropy).generate_state(1)[0]) // 2
