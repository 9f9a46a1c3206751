"""The networks, in Keras, and their training. This is the only package that imports TensorFlow."""

import os
import sys

import numpy as np

PROCESSOR_FEATURES = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]


def _import_tensorflow_quietly() -> None:
    """TensorFlow writes to descriptor 2 as it starts, whatever its log level."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    if PROCESSOR_FEATURES.get("AVX2"):
        # TensorFlow leaves these kernels off on many laptops, where they save a fifth of a step.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    sys.stderr.flush()
    stderr, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        import tensorflow as tf

        tf.get_logger().setLevel("ERROR")
        tf.config.list_physical_devices()
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nowhere)


_import_tensorflow_quietly()
