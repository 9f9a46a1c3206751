"""Read a recipe and check it.

A recipe names a `network` and differs in some keys from that network's own file, or lists several
`[[members]]` that each do so. A table `[feature.NAME]` applies to that feature alone.
"""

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
from sedtool.recipes.schema import NETWORKS, SPATIAL_FEATURES, Training

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


@dataclass(frozen=True)
class Recipe:
    name: str
    members: tuple[Training, ...]


def default_recipe(dataset: Dataset, features: FeatureSettings) -> str:
    located = dataset.events.azimuth is not None and features.name in SPATIAL_FEATURES
    return "locator" if located else "detector"


def recipe_path(recipe: str | Path) -> Path:
    named = isinstance(recipe, str) and not recipe.lower().endswith(".toml")
    return choose(BUILT_IN, str(recipe), "recipe") if named else Path(recipe)


def load_recipe(
    recipe: str | Path, *, feature: str, settings: Mapping[str, Any] | None = None
) -> Recipe:
    """`settings` have the last word, for each member that knows the key. Text is read as TOML."""
    path = recipe_path(recipe)
    return checked_recipe(_read(path, feature), path, feature=feature, settings=settings)


def checked_recipe(
    shared: dict[str, Any], path: Path, *, feature: str, settings: Mapping[str, Any] | None
) -> Recipe:
    """From the values that the file at `path` holds."""
    listed = shared.pop("members", [{}])
    if not listed or not isinstance(listed, list) or not all(isinstance(m, dict) for m in listed):
        raise UsageError(f"{path}: `members` has to be a list of [[members]] tables")
    networks = [str(own.get("network", shared.get("network", ""))) for own in listed]
    if "" in networks:
        raise UsageError(f'{path}: names no network; add a line such as network = "crnn"')
    keys = [("network", *choose(NETWORKS, n, "network").__struct_fields__) for n in networks]
    given = {key: typed(value) for key, value in (settings or {}).items()}
    anywhere = dict.fromkeys(key for own in keys for key in own)
    _check_keys(shared, anywhere, str(path))
    _check_keys(given, [key for key in anywhere if key != "network"], "--set")

    members = []
    for own, network, known in zip(listed, networks, keys, strict=True):
        _check_keys(own, known, str(path))
        values = _read(BUILT_IN[network], feature) | shared | own
        _convert({key: values[key] for key in known if key in values}, str(path))
        members.append(_convert({k: v for k, v in (values | given).items() if k in known}, "--set"))
    return Recipe(path.stem, tuple(members))


def _read(path: Path, feature: str) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        special = values.pop("feature", {}).get(feature, {})
        return values | dict(special)
    except (ValueError, AttributeError, TypeError) as error:
        raise UsageError(f"{path}: is not a recipe in TOML ({error})") from error


def typed(value: Any) -> Any:
    """Text as the TOML value that it spells, if any."""
    if isinstance(value, str):
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"value = {value}")["value"]
    return value


def _check_keys(values: Mapping[str, Any], known: Any, where: str) -> None:
    for key in values:
        if key not in known:
            raise UsageError(f"{where}: unknown key {key!r}; {suggest(key, known)}")


def _convert(values: Mapping[str, Any], where: str) -> Training:
    try:
        return msgspec.convert(values, NETWORKS[values["network"]], strict=False)
    except msgspec.ValidationError as error:
        fact, _, place = str(error).partition(" - at `$.")
        key = place.strip("`")
        raise UsageError(
            f"{where}: {key} cannot be {values.get(key, 'that')!r} ({fact.lower()}); "
            "docs/recipes.md lists the keys"
        ) from error
