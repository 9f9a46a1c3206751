"""A pretrained model knows thousands of classes, whose rows of zeros would bury the results."""

import logging

from sedtool.core.events import EventTable

log = logging.getLogger(__name__)

MANY_CLASSES = 500


def without_silent_classes(events: EventTable) -> EventTable:
    """Return the table without the classes that have no event, if it has very many classes."""
    if len(events.classes) <= MANY_CLASSES:
        return events
    heard = events.used_classes()
    log.info("%d classes without any event are left out", len(events.classes) - len(heard))
    return events.reindex(classes=heard)
