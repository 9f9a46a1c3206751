"""Starts TensorFlow quietly, and says what the machine offers it."""

import multiprocessing
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

PROCESSOR_FEATURES = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]

# Keras imports these wherever they are installed, which takes a second. Our networks use none.
KERAS_EXTRAS = ("matplotlib", "pandas", "scipy.signal", "sklearn")


@contextmanager
def _without_keras_extras() -> Iterator[None]:
    """Hide them, but only in a worker process, where no code of the user's shares Keras."""
    in_worker = multiprocessing.parent_process() is not None
    hidden = [name for name in KERAS_EXTRAS if in_worker and name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


@contextmanager
def _without_stderr() -> Iterator[None]:
    """TensorFlow writes to descriptor 2 as it starts, whatever its log level."""
    sys.stderr.flush()
    stderr, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nowhere)


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
if PROCESSOR_FEATURES.get("AVX2"):
    # TensorFlow leaves these kernels off on many laptops, where they save a fifth of a step.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ["KERAS_BACKEND"] = "tensorflow"

with _without_stderr(), _without_keras_extras():
    import tensorflow as tf

    tf.get_logger().setLevel("ERROR")
    tf.config.list_physical_devices()


def has_gpu() -> bool:
    return bool(tf.config.list_physical_devices("GPU"))


def compute_type(precision: str) -> str:
    """Return the type to train in. "auto" is bfloat16 on a processor that has it natively."""
    if precision != "auto":
        return precision
    native = PROCESSOR_FEATURES.get("AVX512BF16")
    return "bfloat16" if native and not has_gpu() else "float32"


def limit_threads(within: int | None, between: int | None) -> None:
    """Set TensorFlow's thread counts, which it accepts only before its first operation."""
    if within and between:
        with suppress(RuntimeError):
            tf.config.threading.set_intra_op_parallelism_threads(within)
            tf.config.threading.set_inter_op_parallelism_threads(between)
