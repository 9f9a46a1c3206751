"""The key of each recording in a stored file: a hash of all that its frames depend on."""

from collections.abc import Iterable

import numpy as np

from sedtool.io.store.container import Container

KEY_BYTES = 16


def key_arrays(keys: Iterable[str]) -> dict[str, np.ndarray]:
    """Return the array that stores the keys, which are in the order of the file's recordings."""
    joined = bytes.fromhex("".join(keys))
    return {"keys": np.frombuffer(joined, np.uint8).reshape(-1, KEY_BYTES)} if joined else {}


def stored_keys(file: Container) -> list[str]:
    """Return the keys in the recordings' order. Only `extract` and `predict` write any."""
    joined = file.arrays["keys"][()].tobytes() if "keys" in file.arrays else b""
    return joined.hex(" ", KEY_BYTES).split()
