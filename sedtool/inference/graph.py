"""A member's ONNX graph as a plain function of arrays."""

from collections.abc import Mapping
from functools import cache
from threading import Lock
from typing import Any

import numpy as np
import onnxruntime as ort

from sedtool.core.errors import SedtoolError
from sedtool.encoders.runtime import session_options, start_session
from sedtool.inference.tiling import Outputs
from sedtool.io.store.model import Member


class Graph:
    """A member's network, loaded on first use. A call takes one core, and threads may share it."""

    def __init__(self, member: Member) -> None:
        self._member, self._lock = member, Lock()
        self._session: Any = None

    def __call__(self, frames: np.ndarray) -> Outputs:
        names = self._member.info.outputs
        try:
            with self._lock:
                self._session = self._session or self._open()
            outputs = dict(zip(names, self._session.run(names, {"frames": frames}), strict=True))
            if any(rows.shape[2] != len(self._member.info.classes) for rows in outputs.values()):
                raise ValueError("it has other classes")
            if not all(np.isfinite(rows).all() for rows in outputs.values()):
                raise ValueError("it gives values that are not numbers")
            return outputs
        except Exception as error:  # ONNX Runtime's errors have no common root.
            raise SedtoolError(
                f"the model's graph does not run ({error}); train it again"
            ) from error

    def _open(self) -> Any:
        return open_session(self._member.graph[()].tobytes(), shared_constants(self._member))


def shared_constants(member: Member) -> dict[str, np.ndarray]:
    """Return, by name, the constants of a member's graph that are stored as its weights."""
    return {
        c.name: np.ascontiguousarray(member.weights[c.weight][()].transpose(c.axes)).reshape(
            c.shape
        )
        for c in member.info.shared
    }


def open_session(graph: bytes, constants: Mapping[str, np.ndarray] = {}) -> Any:
    """Return an ONNX Runtime session of one thread, with the `constants` that the graph lacks."""
    options = session_options()
    _share_one_arena()
    options.enable_mem_pattern = False  # It would keep a plan for every length of input.
    options.add_session_config_entry("session.use_env_allocators", "1")
    values = [ort.OrtValue.ortvalue_from_numpy(constant) for constant in constants.values()]
    options.add_external_initializers(list(constants), values)
    return start_session(graph, options)


@cache
def _share_one_arena() -> None:
    """Give all sessions one pool of working memory, since members run one after another."""
    arena = ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = ort.OrtMemoryInfo("Cpu", arena, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(memory, ort.OrtArenaCfg({}))
