"""Nothing that is scored is trained on."""

from pathlib import Path

import pytest

from sedtool.core.events import Event, EventTable
from sedtool.core.labels import Labels
from sedtool.core.recording import Dataset, Recording
from sedtool.io.datasets import find_dataset
from sedtool.sampling.splits import member_folds, split
from tests.io.datasets.test_starss import lay_out


def trained_on(dataset, fold):
    return [Path(r.name).stem for r in split(dataset, fold, "none").training]


@pytest.mark.parametrize(("fold", "names"), [(4, ["fold3_a"]), (None, ["fold4_b", "fold3_a"])])
def test_an_evaluation_set_beside_its_development_set_is_not_trained_on(fold, names):
    lay_out("dev-train/fold3_a", "dev-test/fold4_b")
    lay_out("eval-test/mix001", part="eval")
    dataset = find_dataset(["set/foa_dev", "set/foa_eval"])
    assert member_folds(dataset, "all") == [4]
    assert trained_on(dataset, fold) == names
    assert trained_on(find_dataset(["set/foa_eval"]), None) == ["mix001"]


def test_a_copy_of_a_test_recording_in_another_fold_is_not_trained_on():
    rows = [("a", 1, "same"), ("copy", 2, "same"), ("b", 2, "other")]
    recordings = tuple(Recording(name, name, fold, fingerprint=mark) for name, fold, mark in rows)
    events = EventTable.of({r.name: [Event(0, 1, "owl")] for r in recordings})
    assert trained_on(Dataset(recordings, Labels("", events)), 1) == ["b"]
