"""Load one or more model files as one model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sedtool.core.errors import InputError, UsageError
from sedtool.core.settings import FeatureSettings
from sedtool.encoders.loading import located
from sedtool.io.store.model import Member, Model, read_model
from sedtool.io.store.predictions import check_classes, choose_run
from sedtool.io.store.workspace import digest_of


def load_models(
    paths: Sequence[str | Path],
    *,
    direction_step: float | None = None,
    encoder: str | Path | None = None,
) -> Model:
    """One model with the members of all the files, which have to take the same features.

    `encoder` is where their encoder is now, if it has moved.
    """
    models = {path: read_model(path) for path in paths}
    distinct = list({model.digest: model for model in models.values()}.values())
    first = distinct[0]
    for path, model in models.items():
        check_features(path, model.features, first.features, f"{paths[0]} takes")
    members = [member for model in distinct for member in model.members]
    if direction_step is not None:
        if not any(member.info.role == "direction" for member in members):
            raise UsageError("--direction-step: the model has no separate direction networks")
        members = [
            _with_direction_step(member, direction_step, first.features) for member in members
        ]
    features = first.features
    if encoder:
        features = replace(features, encoder=located(features.encoder, encoder))
    return replace(
        first,
        features=features,
        members=members,
        detection=first.detection if len(distinct) == 1 else None,
        digest=digest_of(sorted(model.digest for model in distinct), direction_step),
    )


def one_run(model: Model, run: int | None) -> Model:
    """The model with the members of `run` alone. None will do if the model has a single run."""
    run = choose_run((member.info.run for member in model.members), run)
    return replace(model, members=[member for member in model.members if member.info.run == run])


def read_alike_models(paths: Sequence[Path]) -> list[Model]:
    """The models in several files, which have to have the same classes and features."""
    models = [read_model(path) for path in paths]
    for path, model in zip(paths, models, strict=True):
        check_classes(path, model.classes, paths[0], models[0].classes)
        try:
            check_features(path, model.features, models[0].features, f"{paths[0]} takes")
        except InputError as error:
            raise InputError(f"{error}, or combine their probabilities") from error
    return models


def check_features(
    path: str | Path, found: FeatureSettings, needed: FeatureSettings, who_needs: str
) -> None:
    """Refuse features other than those `needed`. `who_needs` is a phrase like "the model takes"."""
    if (found.encoder and found.encoder.identity) != (needed.encoder and needed.encoder.identity):
        has, wants = (settings.encoder or "no encoder" for settings in (found, needed))
        card = " with another card" if str(has) == str(wants) else ""
        raise InputError(
            f"{path}: has the embeddings of {has}, but {who_needs} those of {wants}{card}; "
            "extract them with the same --encoder, or with --like MODEL"
        )
    for name, value in vars(replace(found, encoder=needed.encoder)).items():
        wanted = getattr(needed, name)
        # An array that was not named may well be the same one.
        if value != wanted and (name != "array" or None not in (value, wanted)):
            what = "the feature" if name == "name" else f"features with {name}"
            raise InputError(
                f"{path}: has {what} {value}, but {who_needs} {wanted}; "
                "extract them with the same options, or with --like MODEL"
            )


def _with_direction_step(member: Member, seconds: float, features: FeatureSettings) -> Member:
    if member.info.role != "direction":
        return member
    tiling = member.info.tiling
    step = round(seconds / features.hop)
    if not 1 <= step <= tiling.length:
        raise UsageError(
            f"--direction-step: give {float(features.hop):g} to "
            f"{float(tiling.length * features.hop):g} s, so that every frame has a window"
        )
    return member.with_info(tiling=replace(tiling, step=step))
