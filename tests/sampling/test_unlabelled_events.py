"""After training, confident detections without a label are listed."""

import logging
from dataclasses import replace

import pytest

from sedtool.core.events import EventTable
from sedtool.io.store.model import read_model
from sedtool.sampling import unlabelled_events
from sedtool.sampling.training_data import TrainingData


def test_an_event_that_lost_its_label_is_listed_unless_it_is_unchecked(tones, caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(unlabelled_events, "CONFIDENT", 0.6)
    data, model = TrainingData([tones.features]), read_model(tones.model)
    complete = data.dataset.labels
    name, lost = next(iter(complete.events))
    partial = replace(complete, events=complete.events.rows(slice(1, None)))

    def listed(labels):
        caplog.clear()
        data.dataset = replace(data.dataset, labels=labels)
        unlabelled_events.log_unlabelled_events(model, data)
        return [record.args for record in caplog.records[1:]]

    times = (pytest.approx(seconds, abs=0.2) for seconds in (lost.onset, lost.offset))
    assert listed(partial) == [(name, *times, lost.label)]
    assert listed(complete) == listed(replace(partial, checked=EventTable.of({name: []}))) == []
