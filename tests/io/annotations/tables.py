def events_by_recording(table):
    """{recording: [(onset, offset, label), ...]}"""
    return {
        recording: [(event.onset, event.offset, event.label) for _, event in rows]
        for recording, rows in table.by_recording().items()
    }
