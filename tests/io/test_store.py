"""Our files may come from strangers, from the future, or damaged."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import onnx
import pytest

import sedtool
from sedtool import InputError, SedtoolError


def altered(source, change):
    """A copy with a change, whose recorded size is put right so that only the change shows."""
    path = Path(shutil.copy(source, "altered.h5"))
    with h5py.File(path, "r+") as file:
        change(file)
    with h5py.File(path, "r+") as file:
        file.attrs.modify("bytes", path.stat().st_size)
    return path


def replace_frames(make):
    def change(file):
        shape = file["frames"].shape
        del file["frames"]
        make(file, shape)

    return change


def edit_header(edit):
    def change(file):
        header = json.loads(file["header"][()].tobytes())
        edit(header)
        del file["header"]
        file["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)

    return change


def external(file, shape):
    file.create_dataset("frames", shape, "f4", external=[("other.bin", 0, h5py.h5f.UNLIMITED)])


def virtual(file, shape):
    layout = h5py.VirtualLayout(shape, "f4")
    layout[:] = h5py.VirtualSource("other.h5", "x", shape)
    file.create_virtual_dataset("frames", layout)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file.attrs.modify("format_version", 99), "version 99.*upgrade"),
        (lambda file: file.attrs.pop("kind"), "sedtool did not write"),
        (replace_frames(lambda f, _: f.update(frames=h5py.ExternalLink("other.h5", "x"))), "link"),
        (replace_frames(lambda f, _: f.update(frames=h5py.SoftLink("/header"))), "link"),
        (replace_frames(external), "outside the file"),
        (replace_frames(virtual), "outside the file"),
        (replace_frames(lambda f, _: f.create_dataset("frames", (10**12,), "f4")), "never written"),
        (replace_frames(lambda f, _: f.update(frames=np.zeros((3, 16, 1)))), "shape"),
        (replace_frames(lambda f, _: None), "frames is missing"),
        (edit_header(lambda h: h["settings"].update(bands=10**9)), "header is invalid"),
        (edit_header(lambda h: h["settings"].update(hop="0")), "not positive|header is invalid"),
        (edit_header(lambda h: h["settings"].update(hop="fast")), "header is invalid"),
        (edit_header(lambda h: h["labels"].update(classes=[])), "unknown label"),
    ],
)
def test_a_doubtful_file_is_refused(tones, change, message):
    with pytest.raises(InputError, match=message):
        sedtool.info(altered(tones.features, change))


@pytest.mark.parametrize("change", [lambda raw: raw[:-1000], lambda raw: raw + raw])
def test_a_cut_or_joined_file_is_refused(tones, change):
    Path("a.h5").write_bytes(change(tones.features.read_bytes()))
    with pytest.raises(InputError, match="is damaged"):
        sedtool.info("a.h5")


@pytest.mark.parametrize(
    "edit",
    [
        lambda h: h["features"].update(hop="1000000"),
        lambda h: h["features"].update(windows=[]),
        lambda h: h["features"].update(windows=[2**19]),
        lambda h: h["members"][0]["tiling"].update(context=10**6),
        lambda h: h["members"][0]["tiling"].update(step=7),
        lambda h: h["members"][0].update(classes=["a", "b", "c"]),
        lambda h: h["members"][0].update(outputs=["other"]),
    ],
)
def test_a_model_with_implausible_settings_is_refused(tones, edit):
    with pytest.raises(SedtoolError, match=r"damaged|does not run"):
        sedtool.predict(tones.corpus / "r0.wav", models=altered(tones.model, edit_header(edit)))


def test_a_graph_cannot_take_constants_from_another_file(tones):
    def change(file):
        graph = onnx.load_from_string(file["member.0.graph"][()].tobytes())
        constant = next(c for c in graph.graph.initializer if len(c.raw_data) == 200)
        Path("private.bin").write_bytes(constant.raw_data)
        onnx.external_data_helper.set_external_data(constant, location="private.bin")
        constant.ClearField("raw_data")
        del file["member.0.graph"]
        file["member.0.graph"] = np.frombuffer(graph.SerializeToString(), np.uint8)

    with pytest.raises(SedtoolError, match="does not run"):
        sedtool.predict(tones.corpus / "r0.wav", models=altered(tones.model, change))
