"""Label files: one module a format, listed in `reading.READERS` and `writing.WRITERS`."""

from sedtool.io.annotations.reading import read_events, read_label_files
from sedtool.io.annotations.writing import save_events, write_events

__all__ = ["read_events", "read_label_files", "save_events", "write_events"]
