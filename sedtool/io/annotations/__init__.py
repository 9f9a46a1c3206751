"""Label files: one module a format, listed in `reading.READERS` and `writing.WRITERS`."""

import lazy_loader

# A command that only writes events starts sooner without the readers.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
