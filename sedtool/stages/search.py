"""From labelled features to the recipe that did best in a random search."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from sedtool.core.errors import UsageError
from sedtool.core.paths import Paths
from sedtool.io.store import features
from sedtool.io.store.kinds import by_kind
from sedtool.io.store.workspace import DEFAULT_FOLDER
from sedtool.io.writer.outputs import OutputFile
from sedtool.recipes.loading import recipe_path
from sedtool.sampling.splits import FoldOption
from sedtool.sampling.training_data import TrainingData
from sedtool.stages.train import train
from sedtool.tuning.recipe_search import RandomSearch, SearchResult


def search(
    paths: Paths,
    *,
    recipe: str | Path = "crnn",
    trials: int = 20,
    vary: Mapping[str, Any] | None = None,
    fold: FoldOption | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    output: str | Path | None = None,
    force: bool = False,
    jobs: int | None = None,
) -> SearchResult:
    """Train `trials` random variants of a recipe, and write the one that validates best.

    `vary` gives the values to try by key, in place of the network's own list. `settings` hold for
    all trials. The default `fold` is the first. A repeated call resumes, or adds further trials.
    """
    given = by_kind(paths, features.KIND)[features.KIND]
    if not given or trials < 1:
        raise UsageError("nothing to search; give a features file, and at least one trial")
    variants = RandomSearch(
        TrainingData(given), recipe, fixed=settings or {}, vary=vary, fold=fold, seed=seed
    )
    path = Path(output or DEFAULT_FOLDER / f"{variants.name}.toml")
    if path.suffix.lower() != ".toml":
        raise UsageError(f"{path}: `train` knows a recipe by its .toml; give -o such a name")
    best = OutputFile(path, "recipe", inputs=[*given, recipe_path(recipe)], force=force)
    trainer = partial(train, given, recipe=recipe, seed=seed, force=force, jobs=jobs)
    return variants.run(trials, trainer, best)
