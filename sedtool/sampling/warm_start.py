"""Continue from a trained model: with which settings, and from which of its members."""

from collections.abc import Sequence
from typing import Any

from sedtool.core.recording import Recording
from sedtool.io.store.model import Member, Model

# These belong to one training run and not to the network, so they start from the recipe again.
NOT_INHERITED = ("epochs", "steps", "patience", "validate", "precision")


def inherited_recipe(model: Model) -> dict[str, Any]:
    """A recipe that builds the model's networks again."""
    recipes = [member.info.recipe for member in _lineages(model)[0]]
    return {"members": [{k: v for k, v in r.items() if k not in NOT_INHERITED} for r in recipes]}


def starting_member(model: Model, number: int, tested: Sequence[Recording]) -> Member:
    """The recipe's member `number`, counted from 1, from the fold that saw fewest of `tested`."""
    members = [lineage[number - 1] for lineage in _lineages(model) if len(lineage) >= number]
    return min(members, key=lambda member: sum(member.info.saw(r.fingerprint) for r in tested))


def _lineages(model: Model) -> list[list[Member]]:
    """The members of each fold and run, which are in the recipe's order."""
    groups: dict[tuple, list[Member]] = {}
    for member in model.members:
        groups.setdefault((member.info.fold, member.info.run), []).append(member)
    return list(groups.values())
