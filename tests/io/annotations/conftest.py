import pytest

from sedtool import LabelOptions, read_events
from tests.io.annotations.tables import events_by_recording


@pytest.fixture
def read(tmp_path):
    """Save text as a file and read it: {recording: [(onset, offset, label), ...]}."""

    def read(content, name="labels.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return events_by_recording(read_events(path, options=LabelOptions(**options)))

    return read
