"""Impulse responses in a SOFA file (AES69), which is HDF5."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from sedtool.core.directions import to_vectors
from sedtool.core.errors import InputError

MAX_VALUES = 250_000_000


@dataclass(frozen=True)
class Sofa:
    """Measured impulse responses. Vectors are in the listener's frame: x ahead, y left, z up."""

    responses: np.ndarray  # (measurements, channels, taps)
    delays: np.ndarray  # (measurements, channels) in whole samples, still to be applied
    rate: float
    directions: np.ndarray  # (measurements, 3) unit vectors
    receivers: np.ndarray  # (channels, 3)


def read_sofa(path: Path) -> Sofa:
    with path.open("rb") as raw:
        try:
            with h5py.File(raw) as file:
                return _read(file)
        except (OSError, KeyError, ValueError, IndexError, TypeError) as error:
            fact = error.args[0] if error.args else "damaged"
            raise InputError(
                f"{path}: cannot be read ({fact}); give a SOFA file of impulse responses"
            ) from error


def _read(file: h5py.File) -> Sofa:
    responses, rate = _array(file, "Data.IR"), float(_array(file, "Data.SamplingRate").flat[0])
    if responses.ndim != 3 or not responses.any(axis=(1, 2)).all() or not 1e3 <= rate <= 1e6:
        raise ValueError("it needs one response for each direction and receiver, and a rate")
    count, channels, _ = responses.shape
    delays = np.broadcast_to(_array(file, "Data.Delay", [0]), (count, channels))
    if np.ptp(delays) > rate:
        raise ValueError("its delays are over a second")

    ahead = _unit(_points(file, "ListenerView", [1, 0, 0]))
    left = _unit(np.cross(_points(file, "ListenerUp", [0, 0, 1], "ListenerView"), ahead))
    offset = _points(file, "SourcePosition") - _points(file, "ListenerPosition", [0, 0, 0])
    axes = (ahead, left, np.cross(ahead, left))
    directions = _unit(np.stack([(offset * axis).sum(axis=-1) for axis in axes], axis=-1))
    return Sofa(
        responses=responses,
        delays=np.round(delays - delays.min()).astype(int),
        rate=rate,
        directions=np.broadcast_to(directions, (count, 3)),
        receivers=np.broadcast_to(_points(file, "ReceiverPosition", [0, 0, 0]), (channels, 3)),
    )


def _array(file: h5py.File, name: str, default: list[int] | None = None) -> np.ndarray:
    link = file.get(name, getlink=True)
    if link is None and default:
        return np.array([default], dtype=np.float32)
    if not isinstance(link, h5py.HardLink) or not isinstance(data := file[name], h5py.Dataset):
        raise ValueError(f"it holds no {name}")
    if data.external or data.is_virtual or data.size > MAX_VALUES:
        raise ValueError(f"its {name} is stored elsewhere or has over {MAX_VALUES:,} values")
    values = data.astype(np.float32)[()]
    if not np.isfinite(values).all():
        raise ValueError(f"its {name} is not all numbers")
    return values


def _points(
    file: h5py.File, name: str, default: list[int] | None = None, typed_by: str | None = None
) -> np.ndarray:
    """Return Cartesian coordinates of shape (points, 3). Moving receivers give their first ones."""
    values = _array(file, name, default).astype(np.float64)
    values = values[..., 0] if values.ndim == 3 else np.atleast_2d(values)
    # A variable without a type of its own, as ListenerUp usually is, borrows another's.
    kinds = [
        file[n].attrs.get("Type") for n in (name, typed_by) if n and n in file and name in file
    ]
    if "spherical" in str(next(filter(None, kinds), "")).lower():
        return to_vectors(values[:, 0], values[:, 1]) * np.maximum(values[:, 2:], 1e-9)
    return values


def _unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    if not lengths.all():
        raise ValueError("a source or the listener has no direction")
    return vectors / lengths
