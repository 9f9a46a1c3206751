"""The settings with which ONNX Runtime runs every graph: encoders, and trained networks too."""

import os

import onnxruntime as ort

PROVIDERS = ["CPUExecutionProvider"]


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
