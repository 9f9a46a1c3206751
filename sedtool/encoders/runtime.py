"""How ONNX Runtime runs every graph, of encoders and of trained networks: on a GPU if it can."""

import logging
import os
import sys
from contextlib import redirect_stdout
from functools import cache
from threading import Lock
from typing import Any

import onnxruntime as ort

log = logging.getLogger(__name__)

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
CUDA_OPTIONS = {
    "use_tf32": 0,  # It keeps only three digits, too few for a spectrogram's quiet bands.
    "cudnn_conv_algo_search": "HEURISTIC",  # A full search would be repeated for every length.
}

_choosing = Lock()


def session_options() -> ort.SessionOptions:
    """Return the options for a silent session of one thread, which reads no file."""
    ort.disable_telemetry_events()  # For a program that imported onnxruntime before sedtool.
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # A graph may name files as the source of its constants. None can be found in this "folder".
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    return options


def start_session(graph: bytes, options: ort.SessionOptions) -> ort.InferenceSession:
    """Return a session on the GPU, where onnxruntime-gpu can use one, or else on the processor."""
    with _choosing:
        providers = _providers()
    # ONNX Runtime's own fallback would print to stdout, where the next command reads paths.
    return ort.InferenceSession(graph, options, providers, enable_fallback=False)


@cache
def _providers() -> list[Any]:
    if CUDA not in ort.get_available_providers():
        return [CPU]
    from onnxruntime.datasets import get_example

    # Being installed does not mean that there is a GPU, so a tiny graph is tried on it.
    wanted = [(CUDA, CUDA_OPTIONS), CPU]
    with redirect_stdout(sys.stderr):
        ort.preload_dlls()
        trial = ort.InferenceSession(get_example("sigmoid.onnx"), session_options(), wanted)
    if CUDA in trial.get_providers():
        log.info("running the networks on the GPU")
        return wanted
    log.warning("onnxruntime-gpu cannot use a GPU here, so the networks run on the processor")
    return [CPU]
