"""Sound event detection and localization: one plain function for each command.

`__init__.pyi` lists the public names. Each is imported on first use, so that start-up stays quick.
"""

import os

import lazy_loader

# ONNX Runtime would store a device ID and report to its maker. It reads this when it is imported,
# and worker processes inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
