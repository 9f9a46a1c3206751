"""The DCASE localization sets since 2020, and the array that a data set declares."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from sedtool import InputError
from sedtool.core.movement import as_frames
from sedtool.core.settings import FeatureSettings
from sedtool.io.datasets import find_dataset, find_recordings
from sedtool.io.datasets.microphone_arrays import check_array

ROWS = [[3, 10, 2, 50, 60], [3, 10, 1, -90, 0], [3, 2, 0, 0, 0], [4, 10, 2, 55, 61]]


def lay_out(*names, part="dev"):
    for name in names:
        for path in (f"set/foa_{part}/{name}.wav", f"set/metadata_{part}/{name}.csv"):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            np.savetxt(path, ROWS, "%d", ",")


@pytest.mark.parametrize(
    ("folds", "validation"),
    [
        ({"dev-test-sony/fold4_room23_mix001": 4, "dev-train-tau/fold3_room4_mix001": 3}, {4: 0}),
        ({f"fold{n}_room1_mix001_ov1": n for n in range(1, 7)}, {1: 2}),
        ({f"fold{n}_room1_mix001": n for n in range(1, 7)}, {6: 5}),
        ({"dev-test/fold6_a": 6, "dev-train/fold4_a": 4, "dev-val/fold5_a": 5}, {6: 5}),
        ({"dev-test/a": 4, "dev-train/fold4_b": None}, {4: 0}),
    ],
)
def test_the_published_split_is_kept(folds, validation):
    lay_out(*folds)
    dataset = find_dataset(["set"])
    assert {r.name: r.fold for r in dataset.recordings} == {
        f"foa_dev/{name}.wav": fold for name, fold in folds.items()
    }
    assert (dataset.validation_folds, dataset.array) == (validation, "foa")


@pytest.mark.parametrize(
    ("part", "path"),
    [("dev", "set/foa_dev/dev-test"), ("eval", "set"), ("eval", "set/foa_eval/eval-test")],
)
def test_the_labels_give_back_every_row_in_its_order(part, path):
    lay_out(f"{part}-test/mix001", part=part)
    lay_out(*["dev-train/mix002"] if part == "dev" else [])
    frames = as_frames(find_dataset([path]).events)
    rows = np.column_stack([frames.frame, frames.label, frames.azimuth, frames.elevation])
    assert rows.tolist() == np.delete(ROWS, 2, axis=1).tolist()


@pytest.mark.parametrize("path", ["set", "set/foa_dev/a.wav", "own", "own/x", "own/x/y/a.wav"])
def test_a_model_refuses_the_other_array_wherever_the_path_points(path):
    lay_out("a")
    Path("own/x/y").mkdir(parents=True)
    Path("own/x/y/a.wav").touch()
    Path("own/dataset.toml").write_text('array = "foa"')
    recordings = find_recordings([path])

    def features(array, channels=4):
        return FeatureSettings("spatial", Fraction(1), 1, 1, channels=channels, array=array)

    for fitting in (features("foa"), features(None), features("tetrahedral", channels=0)):
        check_array(recordings, fitting)
    with pytest.raises(InputError, match=r"a\.wav: .*Ambisonics.*model is for the tetrahedral"):
        check_array(recordings, features("tetrahedral"))


def test_broken_links_are_listed_as_recordings():
    Path("a").mkdir()
    Path("a/gone.wav").symlink_to("nowhere.wav")
    Path("a/loop.wav").symlink_to("loop.wav")
    for paths in (["a"], ["a/gone.wav", "a/loop.wav"]):
        assert [r.name for r in find_recordings(paths)] == ["a/gone.wav", "a/loop.wav"]


def test_missing_clips_can_be_skipped_and_counted(caplog):
    Path("a.wav").touch()
    rows = "".join(f"{name}.wav\t0\t1\tDog\n" for name in "abc")
    Path("desed.tsv").write_text(f"filename\tonset\toffset\tevent_label\n{rows}")
    with pytest.raises(InputError, match="no such recording"):
        find_dataset(["a.wav"], labels="desed.tsv")
    dataset = find_dataset(["a.wav"], labels="desed.tsv", skip_absent=True)
    assert dataset.events.recordings == ("a.wav",)
    assert " 2 " in caplog.text
