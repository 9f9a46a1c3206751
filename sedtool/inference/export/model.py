"""Put a model's ONNX file together, and check that it gives what the model does."""

import json
import math

import numpy as np
import onnx
from onnx import helper

from sedtool.core.errors import InputError
from sedtool.core.settings import NUMERIC_SETTINGS
from sedtool.core.track import TrackKind
from sedtool.core.version import VERSION
from sedtool.features.spectrum import margin
from sedtool.inference.export.builder import GraphBuilder, Tensor
from sedtool.inference.export.features import ONNX_FEATURES
from sedtool.inference.export.networks import (
    as_angles,
    gives_vectors,
    mean_over_members,
    member_outputs,
)
from sedtool.inference.graph import open_session
from sedtool.inference.in_memory import LoadedModel
from sedtool.io.store.model import Member

OPSET, IR_VERSION = 17, 8  # those of the members' own graphs
MAX_BYTES = 2**31 - 2**24  # An ONNX file holds 2 GB.
OUTPUT_NAMES: dict[TrackKind, str] = {
    "activity": "probabilities",
    "direction": "directions",
    "guide": "guide",
}
CHECKED_FRAMES, TOLERANCE = 50, 1e-3


def onnx_model(model: LoadedModel) -> bytes:
    """Return the content of an ONNX file that takes samples and gives the model's outputs."""
    stored = model.ensemble.model
    members = [stored.members[index] for index in model.ensemble.for_new_audio]
    _refuse_unexportable(model, members)
    # Running the model first also refuses one that is damaged.
    shape = (CHECKED_FRAMES * stored.features.hop_samples + 1, max(stored.features.channels, 1))
    noise = np.random.default_rng(0).normal(0, 0.05, shape).astype(np.float32)
    expected = model.probabilities(noise, model.rate)

    exported = helper.make_model(
        _graph(model, members),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="sedtool",
        producer_version=VERSION,
    )
    helper.set_model_props(exported, {k: json.dumps(v) for k, v in _metadata(model).items()})
    content = exported.SerializeToString()
    try:
        (found,) = open_session(content).run(["probabilities"], {"samples": noise.T.copy()})
        np.testing.assert_allclose(found, expected, rtol=0, atol=TOLERANCE, verbose=False)
    except Exception as error:  # ONNX Runtime's errors have no common root.
        fact = " ".join(str(error).split())
        raise _cannot(f"its ONNX form does not give the same probabilities ({fact})") from error
    return content


def _refuse_unexportable(model: LoadedModel, members: list[Member]) -> None:
    if any(member.head for member in members):
        raise _cannot("it runs a pretrained encoder, which is a file with a licence of its own")
    if any(member.info.tiling.background for member in members):
        raise _cannot(
            "it follows the recording's background, which its graph cannot do",
            remedy="train it again with this version's default recipe",
        )
    if sum(m.graph.size + sum(w.nbytes for w in m.weights) for m in members) > MAX_BYTES:
        raise _cannot("it is larger than an ONNX file's 2 GB", remedy="export fewer members")


def _cannot(fact: str, remedy: str = "run it with `sedtool.load` or `predict`") -> InputError:
    return InputError(f"the model cannot be exported: {fact}; {remedy}")


def _graph(model: LoadedModel, members: list[Member]) -> onnx.GraphProto:
    graph, features, banks = (
        GraphBuilder(),
        model.ensemble.model.features,
        model.ensemble.model.banks,
    )
    frames = ONNX_FEATURES[features.name](Tensor(graph, "samples"), features, banks)
    outputs = [member_outputs(frames, member, f"member.{n}/") for n, member in enumerate(members)]
    declared = []
    for kind, name in OUTPUT_NAMES.items():
        if (key := model.tracks.get(kind)) is None:
            continue
        chosen = [
            n for n, m in enumerate(members) if m.info.role == key.role and key.output in outputs[n]
        ]
        mean = mean_over_members(
            [outputs[n][key.output] for n in chosen], [members[n] for n in chosen], model.classes
        )
        if kind != "direction":
            mean = mean.take(0, axis=2)
        elif gives_vectors(members[chosen[0]]):
            mean = as_angles(mean)
        graph.nodes.append(helper.make_node("Identity", [mean.name], [name]))
        declared.append(_declared(name, ["frames", *key.shape(len(model.classes))]))
    samples = _declared("samples", [features.channels or "channels", "samples"])
    return helper.make_graph(graph.nodes, "sedtool", [samples], declared, graph.constants)


def _declared(name: str, shape: list[int | str]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def _metadata(model: LoadedModel) -> dict[str, object]:
    """Return what a program needs to know to run the file. docs/python.md explains each key."""
    features, ensemble = model.ensemble.model.features, model.ensemble
    _, context = ensemble.chunking(ensemble.for_new_audio)
    context += math.ceil(margin(features) / features.hop_samples)
    tilings = [ensemble.infos[index].tiling for index in ensemble.for_new_audio]
    step = math.lcm(*(frames for each in tilings for frames in (each.step, each.stride)))
    settings = (*NUMERIC_SETTINGS, *(("adaptive", "priors") if "guide" in model.tracks else ()))
    return {
        "classes": model.classes,
        "rate": model.rate,
        "channels": features.channels or None,
        "array": features.array,
        "hop": model.hop,
        "hop_samples": int(ensemble.grid.hop * model.rate),
        "step_samples": step * features.hop_samples,
        "context_samples": (context + -context % step) * features.hop_samples,
        "detection": {n: model.detection.by_class(n, model.classes).tolist() for n in settings},
    }
