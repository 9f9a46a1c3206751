"""From labelled features to the recipe that did best in a random search."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
import optuna
from filelock import FileLock
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from sedtool.core.errors import Diverged, InputError, UsageError
from sedtool.core.paths import Paths
from sedtool.io.atomic import protect_inputs, replacing
from sedtool.io.store import features
from sedtool.io.store.model import read_model
from sedtool.io.store.workspace import DEFAULT_FOLDER, digest_of
from sedtool.networks.fitting.validation import CRITERIA
from sedtool.recipes.loading import load_recipe, recipe_path, typed
from sedtool.recipes.schema import Training
from sedtool.recipes.spaces import search_space
from sedtool.sampling.assignment import Material
from sedtool.sampling.splits import choose_folds
from sedtool.stages.inputs import by_kind
from sedtool.stages.train import train

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Search:
    recipe: Path
    # The best first: "trial", its validation figures (None if it diverged), and its settings.
    trials: list[dict[str, Any]]


def search(
    paths: Paths,
    *,
    recipe: str | Path = "crnn",
    trials: int = 20,
    vary: Mapping[str, Any] | None = None,
    fold: int | str | Sequence[int] | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    output: str | Path | None = None,
    force: bool = False,
    jobs: int | None = None,
) -> Search:
    """Train `trials` random variants of a recipe, and write the one that validates best.

    `vary` gives the values to try by key, in place of the network's own list. `settings` hold for
    all trials. The default `fold` is the first. A repeated call resumes, or adds further trials.
    """
    given = by_kind(paths, features.KIND)[features.KIND]
    if not given or trials < 1:
        raise UsageError("nothing to search; give a features file, and at least one trial")
    files, fixed = features.open_together(given), dict(settings or {})
    material = Material(files)
    folds = choose_folds(material.dataset, "all" if fold is None else fold)
    if fold is None and isinstance(folds[0], int):
        fold, folds = folds[0], folds[:1]

    def variant(values: Mapping[str, Any]) -> Training:
        loaded = load_recipe(recipe, feature=material.features.name, settings={**fixed, **values})
        if len(loaded.members) > 1:
            raise UsageError(f"{recipe} has several members; search each one's recipe alone")
        loaded.members[0].check(material.features, material.dataset.events)
        return loaded.members[0]

    base = variant({})
    if base.validate == "test":
        raise UsageError("a search is scored on validation recordings; drop validate=test")
    space = _space(base, vary, fixed)
    for key, values in space.items():
        for value in values:
            variant({key: value})

    name = f"{base.network}-{digest_of([f.digest for f in files], base, space, folds, seed)[:12]}"
    target = Path(output or DEFAULT_FOLDER / f"{name}.toml")
    if target.suffix.lower() != ".toml":
        raise UsageError(f"{target}: `train` knows a recipe by its .toml; give -o such a name")
    protect_inputs(target, [*given, recipe_path(recipe)])
    folder = target.with_name(f".search-{name}")

    def score(values: Mapping[str, str]) -> dict[str, float]:
        own = {**fixed, **values, "validate": "training"}
        options: dict = {
            "fold": "all" if fold is None else fold,
            "seed": seed,
            "force": force,
            "jobs": jobs,
        }
        return _figures(
            train(given, recipe=recipe, settings=own, output=folder / "m.h5", **options)
        )

    with FileLock(folder / "lock"):
        if force:
            (folder / "trials.jsonl").unlink(missing_ok=True)
        done = _run(folder / "trials.jsonl", space, trials, seed, score)
    rows = _ranked(done)
    best = variant(done[rows[0]["trial"] - 1].params)
    _write_recipe(target, best, trials=trials, unused=folds)
    return Search(target, rows)


def _space(base: Training, vary: Mapping[str, Any] | None, fixed: Mapping) -> dict[str, list[str]]:
    """Each value as TOML text, since Optuna stores only plain choices."""
    own = {key: values for key, values in search_space(base).items() if key not in fixed}
    space = {key: typed(values) for key, values in (vary or own).items()}
    for key, values in space.items():
        if not isinstance(values, list | tuple) or not values:
            raise UsageError(f"--vary {key}: is not a list; write it as '{key}=[1, 2]'")
        if key in fixed or key == "validate":
            raise UsageError(f"--vary {key}: is the same in every trial; drop it")
    if not space:
        raise UsageError("no key is left to vary; give --vary 'KEY=[1, 2]'")
    return {key: [json.dumps(v, default=str) for v in values] for key, values in space.items()}


def _run(
    journal: Path, space: dict[str, list[str]], count: int, seed: int, score: Any
) -> list[FrozenTrial]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage = JournalStorage(JournalFileBackend(str(journal)))
    study = optuna.create_study(storage=storage, study_name="search", load_if_exists=True)
    for number in range(count):
        if number == len(study.trials):
            study.ask()
        if study.trials[number].state.is_finished():
            continue
        # A seed for each trial, so that an interrupted search goes on as it would have.
        study.sampler = optuna.samplers.RandomSampler(seed=(seed * 2**16 + number) % 2**32)
        trial = optuna.Trial(study, storage.get_trial_id_from_study_id_trial_number(0, number))
        values = {key: trial.suggest_categorical(key, choices) for key, choices in space.items()}
        shown = ", ".join(f"{key}={value}" for key, value in values.items())
        log.info("trial %d of %d: %s", number + 1, count, shown)
        twin = next((t for t in study.trials[:number] if t.params == values), None)
        try:
            figures = twin.user_attrs.get("figures") if twin else score(values)
        except Diverged:
            figures = None
        trial.set_user_attr("figures", figures)
        if figures:
            study.tell(trial, next(iter(figures.values())))
        else:
            study.tell(trial, state=TrialState.FAIL)
    return study.trials[:count]


def _figures(path: Path) -> dict[str, float]:
    """Those of the kept epoch, as the mean over the folds. The model itself is not kept."""
    kept = [m.info.history[m.info.kept_epoch - 1] for m in read_model(path).members]
    path.unlink()
    columns = {name: [v for row in kept if (v := row.get(name)) is not None] for name in CRITERIA}
    if not any(columns.values()):
        raise InputError("the validation recordings have no events; label more recordings")
    return {name: fmean(values) for name, values in columns.items() if values}


def _ranked(trials: Sequence[FrozenTrial]) -> list[dict[str, Any]]:
    figures = {trial.number: trial.user_attrs["figures"] or {} for trial in trials}
    names = [name for name in CRITERIA if any(name in own for own in figures.values())]
    if not names:
        raise Diverged("training diverged in every trial; --set a lower learning_rate")
    rows = [
        {"trial": trial.number + 1}
        | {name: figures[trial.number].get(name) for name in names}
        | {key: json.loads(value) for key, value in trial.params.items()}
        for trial in trials
    ]
    return sorted(rows, key=lambda row: (row[names[0]] is None, [row[n] or 0 for n in names]))


def _write_recipe(path: Path, best: Training, *, trials: int, unused: Sequence[Any]) -> None:
    lines = [f"# The best of {trials} trials of `sedtool search`, by the validation recordings."]
    if unused != [None]:
        part = f"fold {unused[0]}" if isinstance(unused[0], int) else "the held-out fifth"
        lines.append(
            f"# Only {part} had no part in the choice; a score on the rest is a little flattering."
            if len(unused) == 1
            else "# Every fold had a part in the choice, so their scores are a little flattering."
        )
    for line in lines[1:]:
        log.info(line[2].lower() + line[3:-1])
    lines += [f"{key} = {json.dumps(value)}" for key, value in msgspec.to_builtins(best).items()]
    with replacing(path) as draft:
        draft.write_text("\n".join(lines) + "\n", encoding="utf-8")
    log.info("the best trial is now the recipe %s", path)
