"""Starts TensorFlow quietly, and says what the machine offers it."""

import os
from contextlib import suppress

import numpy as np

from sedtool.core.quiet import without_stderr

PROCESSOR_FEATURES = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
if PROCESSOR_FEATURES.get("AVX2"):
    # TensorFlow leaves these kernels off on many laptops, where they save a fifth of a step.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ["KERAS_BACKEND"] = "tensorflow"

with without_stderr():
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
