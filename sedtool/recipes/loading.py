"""Read a recipe and check it.

A recipe names a `network` and differs in some keys from that network's own file, or lists several
`[[members]]` that each do so. A table `[feature.NAME]` applies to that feature alone.
"""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from sedtool.core.errors import UsageError, choose, suggest
from sedtool.core.recording import Dataset
from sedtool.core.settings import FeatureSettings
from sedtool.io.writer.receipts import content_hash
from sedtool.recipes.schema import NETWORKS, SPATIAL_FEATURES, NetworkRecipe, OwnRecipe

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


@dataclass(frozen=True)
class Recipe:
    """The networks to train, and the recipe or model file that they come from."""

    path: Path
    members: tuple[NetworkRecipe, ...]

    @property
    def name(self) -> str:
        return self.path.stem


def default_recipe(dataset: Dataset, features: FeatureSettings) -> str:
    """Return "locator" where the labels and features both have directions, else "detector"."""
    located = dataset.events.azimuth is not None and features.name in SPATIAL_FEATURES
    return "locator" if located else "detector"


def recipe_path(recipe: str | Path) -> Path:
    """Return the file of a built-in recipe's name, or the user's own .toml file."""
    named = isinstance(recipe, str) and not recipe.lower().endswith(".toml")
    return choose(BUILT_IN, str(recipe), "recipe") if named else Path(recipe)


def load_recipe(
    recipe: str | Path, *, feature: str, settings: Mapping[str, Any] | None = None
) -> Recipe:
    """Return a recipe. Each of `settings` replaces the value in every member that has the key."""
    path = recipe_path(recipe)
    return checked_recipe(_read(path, feature), path, feature=feature, settings=settings)


def checked_recipe(
    shared: dict[str, Any], path: Path, *, feature: str, settings: Mapping[str, Any] | None
) -> Recipe:
    """Return the recipe for the values read from `path`, with each network's defaults filled in."""
    listed = shared.pop("members", [{}])
    if not listed or not isinstance(listed, list) or not all(isinstance(m, dict) for m in listed):
        raise UsageError(f"{path}: `members` has to be a list of [[members]] tables")
    networks = [str(table.get("network", shared.get("network", ""))) for table in listed]
    if "" in networks:
        raise UsageError(f'{path}: names no network; add a line such as network = "crnn"')
    keys = [("network", *choose(NETWORKS, n, "network").__struct_fields__) for n in networks]
    given = {key: parse_value(value) for key, value in (settings or {}).items()}
    all_keys = dict.fromkeys(key for known in keys for key in known)
    _check_keys(shared, all_keys, str(path))
    _check_keys(given, [key for key in all_keys if key != "network"], "--set")

    members = []
    for table, network, known in zip(listed, networks, keys, strict=True):
        _check_keys(table, known, str(path))
        values = _read(BUILT_IN[network], feature) | shared | table
        _convert({key: values[key] for key in known if key in values}, str(path))
        member = _convert({k: v for k, v in (values | given).items() if k in known}, "--set")
        if isinstance(member, OwnRecipe) and member.code:
            member = _with_code_found(member, Path() if "code" in given else path.parent)
        members.append(member)
    return Recipe(path, tuple(members))


def _with_code_found(member: OwnRecipe, folder: Path) -> OwnRecipe:
    """Return the member with the full path and the hash of its Python file, which is not run."""
    if not member.file.name or not member.function.isidentifier():
        raise UsageError(f"code cannot be {member.code!r}; write it as FILE.py:FUNCTION")
    if not (file := (folder / member.file.expanduser()).absolute()).is_file():
        raise UsageError(f"{file}: no such file; correct the recipe's `code`")
    code = f"{file}:{member.function}"
    return msgspec.structs.replace(member, code=code, code_hash=content_hash(file))


def _read(path: Path, feature: str) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        for_feature = values.pop("feature", {}).get(feature, {})
        return values | dict(for_feature)
    except (ValueError, AttributeError, TypeError) as error:
        raise UsageError(f"{path}: is not a recipe in TOML ({error})") from error


def parse_value(value: Any) -> Any:
    """Return the TOML value that a text spells, and anything else unchanged."""
    if isinstance(value, str):
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"value = {value}")["value"]
        if re.fullmatch(r"-?\.\d+", value):  # People type .5, which TOML does not allow.
            return float(value)
    return value


def _check_keys(values: Mapping[str, Any], known: Any, where: str) -> None:
    if unknown := [key for key in values if key not in known]:
        raise UsageError(f"{where}: unknown key {unknown[0]!r}; {suggest(unknown[0], known)}")


def _convert(values: Mapping[str, Any], where: str) -> NetworkRecipe:
    try:
        return msgspec.convert(values, NETWORKS[values["network"]], strict=False)
    except msgspec.ValidationError as error:
        fact, _, place = str(error).partition(" - at `$.")
        key = place.strip("`")
        raise UsageError(
            f"{where}: {key} cannot be {values.get(key, 'that')!r} ({fact.lower()}); "
            "docs/recipes.md lists the keys"
        ) from error
