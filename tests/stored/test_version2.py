"""Files of format version 2 have to open, whole, in every later release. Never remake them.

They were made in a folder that held `tests.tones.write_corpus("tones", recordings=4, seconds=4)`,
with the row `r3.wav 0 0.1 low 2 unsure` added to its labels. The hop is so short that the
probabilities are packed.

    sedtool extract tones --bands 8 --hop 0.0025 --window 0.02 -o features.h5
    sedtool train features.h5 --fold 1 --set width=0.1 --set epochs=5 -o model.h5
    sedtool predict features.h5 model.h5 -o probabilities.h5
    sedtool detect probabilities.h5 -o events.tsv
"""

from pathlib import Path

import numpy as np
import pytest

import sedtool
from sedtool.io.store.features import FeaturesFile
from tests.stages.test_predict import activity
from tests.tones import scene, write_corpus

STORED = Path(__file__).parent / "version2"


@pytest.mark.parametrize("kind", ["features", "model", "probabilities"])
def test_each_file_opens(kind):
    facts = sedtool.info(STORED / f"{kind}.h5")
    assert (facts["kind"], facts["format_version"]) == (kind, 2)


def test_the_features_keep_their_labels_and_what_is_unsure():
    labels = FeaturesFile(STORED / "features.h5").dataset.labels
    expected = [event for number in range(4) for event in scene(number, seconds=4)[1]]
    assert [(e.onset, e.offset, e.label) for _, e in labels.events] == expected
    assert [(name, e.onset, e.offset) for name, e in labels.unsure] == [("r3.wav", 0, 0.1)]


def test_the_model_gives_the_stored_probabilities_from_features_and_from_audio():
    stored = activity(STORED / "probabilities.h5")
    assert list(stored) == ["r0.wav", "r2.wav"]
    for source in STORED / "features.h5", write_corpus(Path("tones"), recordings=4, seconds=4):
        found = activity(sedtool.predict(source, models=STORED / "model.h5"))
        for name, expected in stored.items():
            np.testing.assert_allclose(found[name], expected, atol=0.011)


def test_the_probabilities_give_the_stored_events():
    expected = list(sedtool.read_events(STORED / "events.tsv"))
    assert len(expected) == 4
    assert list(sedtool.detect(STORED / "probabilities.h5")) == expected
