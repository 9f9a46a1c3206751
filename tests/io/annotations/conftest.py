import pytest

from sedtool import LabelOptions, read_events


@pytest.fixture
def read(tmp_path):
    """Save text as a file and read it: {recording: [(onset, offset, label), ...]}."""

    def read(content, name="labels.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        table = read_events(path, options=LabelOptions(**options))
        return {
            recording: [(event.onset, event.offset, event.label) for _, event in own]
            for recording, own in table.by_recording().items()
        }

    return read
