"""Sound event detection and localization: one plain function for each command.

`__init__.pyi` lists the public names. Each is imported on first use, so that start-up stays quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
