import numpy as np
import pytest

from sedtool.io import spill


@pytest.mark.parametrize("limit", [0, 300, 10**6])
def test_arrays_come_back_as_they_were_kept(monkeypatch, limit):
    monkeypatch.setattr(spill, "BYTES_IN_MEMORY", limit)
    random, file = np.random.default_rng(0), spill.SpillFile()
    arrays = [random.random((n, 5)).astype(t)[:, 2:] for n in (7, 1, 30) for t in ("f4", "f8")]
    kept = [file.keep(array) for array in arrays]
    assert sum(isinstance(each, np.ndarray) for each in kept) == {0: 0, 300: 4, 10**6: 6}[limit]
    for array, stored in zip(arrays, kept, strict=True):
        assert len(stored) == len(array)
        for rows in slice(None), slice(2, 9):
            np.testing.assert_array_equal(stored[rows], array[rows], strict=True)
