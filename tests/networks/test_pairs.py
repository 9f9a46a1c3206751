import keras
import numpy as np
import pytest

from sedtool.networks.fitting.min_batch import paired, predict


@pytest.mark.parametrize(("given", "run"), [(1, 2), (2, 2), (3, 3)])
def test_only_a_lone_example_is_doubled(given, run):
    inputs, targets = paired(({"levels": np.ones((given, 4))}, {"activity": np.ones((given, 1))}))
    assert len(inputs["levels"]) == len(targets["activity"]) == run


@pytest.mark.parametrize("count", [1, 3])
def test_each_example_gets_one_output(count):
    frames = keras.Input((2,))
    network = keras.Model(frames, {"activity": 2 * frames})
    values = np.arange(2 * count, dtype=np.float32).reshape(count, 2)
    np.testing.assert_array_equal(predict(network, values)["activity"], 2 * values)
