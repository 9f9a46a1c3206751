"""Continue from a trained model: with which settings, and from which of its members."""

from collections.abc import Sequence
from typing import Any

from sedtool.core.recording import Recording
from sedtool.io.store.model import Member, Model

# These belong to one training run and not to the network, so they start from the recipe again.
OF_ONE_RUN = ("epochs", "steps", "patience", "validate", "precision")
# A model may come from a stranger, so the Python file that it names is never run.
NOT_INHERITED = (*OF_ONE_RUN, "code")
FORMAT_1_TIME_STRIDES = {1: (1, 1, 1, 1), 2: (1, 2, 1, 1), 4: (1, 2, 1, 2), 8: (2, 2, 1, 2)}


def inherited_recipe(model: Model) -> dict[str, Any]:
    """Return a recipe that builds the model's networks again."""
    recipes = [_current(member.info.recipe) for member in _by_fold_and_run(model)[0]]
    return {"members": [{k: v for k, v in r.items() if k not in NOT_INHERITED} for r in recipes]}


def _current(recipe: dict[str, Any]) -> dict[str, Any]:
    """Return a recipe of format 1, which has the key `background`, in today's keys."""
    if "background" not in recipe:
        return recipe
    shape = {
        "time_strides": FORMAT_1_TIME_STRIDES[recipe["stride"]],
        "band_strides": (1, 2, 2, 2),
        "edge_units": 0,
    }
    return {key: value for key, value in recipe.items() if key != "background"} | shape


def starting_member(model: Model, number: int, test: Sequence[Recording]) -> Member:
    """Return the recipe's member `number`, counted from 1, that saw the fewest `test` recordings.

    Among equals, one that learned from all its labels comes first.
    """

    def leakage(member: Member) -> tuple[int, bool]:
        return sum(member.info.saw(r.origin) for r in test), member.info.evaluation_only

    groups = _by_fold_and_run(model)
    return min((group[number - 1] for group in groups if len(group) >= number), key=leakage)


def _by_fold_and_run(model: Model) -> list[list[Member]]:
    """Return the members in groups that each hold the recipe's networks, in its order."""
    groups: dict[tuple, list[Member]] = {}
    for member in model.members:
        info = member.info
        groups.setdefault((info.fold, info.evaluation_only, info.run), []).append(member)
    return list(groups.values())
