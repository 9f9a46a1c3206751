"""Random search over a recipe's settings, with a journal from which it resumes."""

import json
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import msgspec
from filelock import FileLock

from sedtool.core.errors import Diverged, InputError, UsageError
from sedtool.io.store.model import read_model
from sedtool.io.store.workspace import digest_of
from sedtool.io.writer.atomic import replacing
from sedtool.io.writer.outputs import OutputFile
from sedtool.recipes.loading import load_recipe, parse_value
from sedtool.recipes.schema import VALIDATION_CRITERIA, NetworkRecipe
from sedtool.sampling.splits import HOLD_OUT, FoldOption, choose_folds
from sedtool.sampling.training_data import TrainingData
from sedtool.tuning.search_spaces import search_space

log = logging.getLogger(__name__)

# Validation scores by name. They are empty for a trial whose training diverged.
TrialScores = dict[str, float]


@dataclass(frozen=True)
class SearchResult:
    recipe: Path
    # The best first: "trial", its validation scores (None if it diverged), and its settings.
    trials: list[dict[str, Any]]


class RandomSearch:
    """Variants of a recipe. Creating it checks every value, so that no late trial is refused."""

    def __init__(
        self,
        data: TrainingData,
        recipe: str | Path,
        *,
        fixed: Mapping[str, Any],
        vary: Mapping[str, Any] | None,
        fold: FoldOption | None,
        seed: int,
    ) -> None:
        self._data, self._recipe, self._fixed, self._seed = data, recipe, fixed, seed
        if fold is None:
            self._folds = choose_folds(data.dataset, "all")[:1]
        else:
            self._folds = choose_folds(data.dataset, fold)
        base = self._variant({})
        if base.validate == "test":
            raise UsageError("a search is scored on validation recordings; drop validate=test")
        self._space = _checked_space(base, vary, fixed)
        for key, values in self._space.items():
            for value in values:
                self._variant({key: value})
        digest = digest_of(data.digests, base, self._space, self._folds, seed)
        self.name = f"{base.network}-{digest[:12]}"

    def run(self, trials: int, train: Callable[..., Path], output: OutputFile) -> SearchResult:
        """Run the trials that the journal lacks, and write the best one as a recipe.

        `train` takes the keywords `settings`, `fold` and `output`, and returns the model's path.
        """
        journal = output.path.with_name(f".search-{self.name}") / "trials.json"
        drawn, scores = [self._draw(number) for number in range(trials)], []
        with FileLock(journal.with_name("lock")):
            resume = journal.exists() and not output.force
            done: dict[str, TrialScores] = json.loads(journal.read_bytes()) if resume else {}
            for number, values in enumerate(drawn, 1):
                shown = ", ".join(f"{key}={json.dumps(value)}" for key, value in values.items())
                if shown not in done:
                    log.info("trial %d of %d: %s", number, trials, shown)
                    done[shown] = self._score(values, train, journal.with_name("model.h5"))
                    with replacing(journal) as draft:
                        draft.write_text(json.dumps(done, indent=1), encoding="utf-8")
                scores.append(done[shown])
        ranked = _ranked(drawn, scores)
        self._write_recipe(output, drawn[ranked[0]["trial"] - 1], trials)
        return SearchResult(output.path, ranked)

    def _variant(self, values: Mapping[str, Any]) -> NetworkRecipe:
        features, settings = self._data.features, {**self._fixed, **values}
        first, *others = load_recipe(self._recipe, feature=features.name, settings=settings).members
        if others:
            raise UsageError(f"{self._recipe} has several members; search each one's recipe alone")
        self._data.check(first)
        return first

    def _draw(self, number: int) -> dict[str, Any]:
        """Return a trial's values, which do not depend on how many trials there are."""
        generator = Random(f"{self._seed} {number}")
        return {key: generator.choice(values) for key, values in self._space.items()}

    def _score(self, values: dict[str, Any], train: Callable[..., Path], path: Path) -> TrialScores:
        settings = {**self._fixed, **values, "validate": "training"}
        fold = "none" if self._folds == [None] else ",".join(map(str, self._folds))
        try:
            return _validation_scores(train(settings=settings, fold=fold, output=path))
        except Diverged:
            return {}

    def _write_recipe(self, output: OutputFile, values: dict[str, Any], trials: int) -> None:
        lines = [f"# The best of {trials} trials of `sedtool search`, by validation score."]
        if self._folds != [None]:
            if len(self._folds) > 1:
                caveat = "the search saw every fold, so their scores are slightly optimistic"
            else:
                part = "the held-out fifth" if HOLD_OUT in self._folds else f"fold {self._folds[0]}"
                caveat = f"the search saw all but {part}, so other scores are slightly optimistic"
            log.info(caveat)
            lines.append(f"# {caveat.capitalize()}.")
        best = msgspec.to_builtins(self._variant(values))
        lines += [f"{key} = {_toml(value)}" for key, value in best.items()]
        with output.text() as stream:
            stream.write("\n".join(lines) + "\n")
        log.info("the best trial is now the recipe %s", output.path)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    return json.dumps(value)


def _checked_space(
    base: NetworkRecipe, vary: Mapping[str, Any] | None, fixed: Mapping[str, Any]
) -> dict[str, list]:
    """Return the values to try for each key: the user's, or else the network's own."""
    default = {key: values for key, values in search_space(base).items() if key not in fixed}
    space = {key: parse_value(values) for key, values in (vary or default).items()}
    for key, values in space.items():
        if not isinstance(values, list | tuple) or not values:
            raise UsageError(f"--vary {key}: is not a list; write it as '{key}=[1, 2]'")
        if key in fixed or key == "validate":
            raise UsageError(f"--vary {key}: is the same in every trial; drop it")
    if not space:
        raise UsageError("no key is left to vary; give --vary 'KEY=[1, 2]'")
    return space


def _validation_scores(model: Path) -> TrialScores:
    """Return the kept epoch's scores, as the mean over the folds, and delete the model."""
    kept = [m.info.history[m.info.kept_epoch - 1] for m in read_model(model).members]
    model.unlink()
    scores = {
        name: fmean(values)
        for name in VALIDATION_CRITERIA
        if (values := [value for epoch in kept if (value := epoch.get(name)) is not None])
    }
    if not scores:
        raise InputError("no recording with events can be spared for validation; label more")
    return scores


def _ranked(drawn: list[dict[str, Any]], scores: list[TrialScores]) -> list[dict[str, Any]]:
    """Return a row for each trial, with the best first and those that diverged last."""
    names = [name for name in VALIDATION_CRITERIA if any(name in trial for trial in scores)]
    if not names:
        raise Diverged("training diverged in every trial; --set a lower learning_rate")
    rows = [
        {"trial": number, **{name: trial.get(name) for name in names}, **values}
        for number, (values, trial) in enumerate(zip(drawn, scores, strict=True), 1)
    ]
    return sorted(rows, key=lambda row: (row[names[0]] is None, [row[n] or 0 for n in names]))
