"""Load an encoder from a model file, a card or the hub, or the one that a stored file names."""

import tomllib
from functools import lru_cache
from pathlib import Path
from threading import Lock

import msgspec

from sedtool.core.encoder_card import EncoderCard, EncoderInfo
from sedtool.core.errors import InputError, SedtoolError, UsageError
from sedtool.encoders.encoder import Encoder, PretrainedModel
from sedtool.encoders.files import CARD_SUFFIX, MODEL_SUFFIXES, EncoderFile

BUILT_IN_CARDS = Path(__file__).parent / "cards"

_finding = Lock()


def load_encoder(name: str | Path) -> Encoder:
    """Return the encoder in an .onnx or .tflite file, a TOML card or hf:OWNER/NAME/FILE.

    A model file takes the card of the same name beside it, or the built-in one of its checksum.
    """
    file = EncoderFile(str(name))
    if file.suffix == CARD_SUFFIX:
        card, card_file = _read_card(file), file
        file = _model_file(card, card_file)
        model = _read_model(file)
    else:
        model = _read_model(file)
        card, card_file = _card_for(file, model.checksum)
    if card.sha256 and card.sha256.lower() != model.checksum:
        raise InputError(
            f"{card_file}: describes the model with sha256 {card.sha256[:12]}, but {file} has "
            f"{model.checksum}; give the file that the card was written for"
        )
    return Encoder(model, file, card, card_file)


def find_encoder(needed: EncoderInfo) -> Encoder:
    """Return the encoder that a stored file names, and refuse any other. Nothing is downloaded."""
    with _finding:
        return _find_cached(needed)


def located(needed: EncoderInfo | None, name: str | Path) -> EncoderInfo:
    """Return a stored encoder's description with the place that the user gave for it."""
    if needed is None:
        raise UsageError("--encoder: the model was trained without one; drop the option")
    file = EncoderFile(str(name))
    if file.suffix == CARD_SUFFIX:
        file = _model_file(_read_card(file), file)
    _read_verified(file, needed)
    return msgspec.structs.replace(needed, source=file.absolute)


@lru_cache(maxsize=1)
def _find_cached(needed: EncoderInfo) -> Encoder:
    file = EncoderFile(needed.source, download=False)
    if not file.local():
        raise SedtoolError(
            f"the model needs the encoder {needed}, which is not at {file}; "
            "put it beside the model, or give it with --encoder"
        )
    return Encoder(_read_verified(file, needed), file, needed.card, file)


def _read_verified(file: EncoderFile, needed: EncoderInfo) -> PretrainedModel:
    model = _read_model(file)
    if model.checksum != needed.checksum:
        raise SedtoolError(
            f"{file}: has sha256 {model.checksum[:12]}, but the model was trained with {needed}; "
            "give that file with --encoder"
        )
    return model


def _read_card(file: EncoderFile) -> EncoderCard:
    try:
        return msgspec.convert(tomllib.loads(file.read().decode("utf-8-sig")), EncoderCard)
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{file}: is not an encoder's card ({error}); correct it") from error


def _model_file(card: EncoderCard, card_file: EncoderFile) -> EncoderFile:
    if not card.model:
        raise InputError(f'{card_file}: names no model file; add a line such as model = "my.onnx"')
    return card_file.beside(card.model)


def _card_for(file: EncoderFile, checksum: str) -> tuple[EncoderCard, EncoderFile]:
    beside = file.beside(Path(file.name).with_suffix(CARD_SUFFIX).name)
    if beside.local():
        return _read_card(beside), beside
    known = [_read_card(EncoderFile(str(path))) for path in sorted(BUILT_IN_CARDS.glob("*.toml"))]
    for card in known:
        if card.sha256 == checksum:
            return card, file
    raise InputError(
        f"{file}: is none of the known encoders ({', '.join(card.name for card in known)}); "
        "describe it in a TOML card, as docs/encoders.md shows, and give that"
    )


def _read_model(file: EncoderFile) -> PretrainedModel:
    if file.suffix not in MODEL_SUFFIXES:
        raise InputError(
            f"{file}: is not an encoder; give an .onnx or .tflite file, a .toml card, "
            "or hf:OWNER/NAME/FILE"
        )
    try:
        if file.suffix == ".onnx":
            from sedtool.encoders.onnx_model import OnnxModel

            return OnnxModel(file)
        from sedtool.encoders.tflite_model import TfliteModel

        return TfliteModel(file)
    except SedtoolError:
        raise
    except Exception as error:  # The parsers' errors have no common root.
        raise InputError(f"{file}: is not a model ({error}); download it again") from error
