"""Which of the detections `detect` writes, and with which extra columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sedtool.core.errors import choose
from sedtool.core.events import EventTable
from sedtool.core.paths import Source
from sedtool.io.audio.origins import Origins


@dataclass(frozen=True)
class EventChoices:
    origins: Origins
    only: Sequence[str] = ()
    ignore: Sequence[str] = ()
    verdicts: Source | None = None
    confirmed: bool = False
    site: bool = False
    clock: bool = False

    @property
    def changes_anything(self) -> bool:
        picks = self.only or self.ignore or self.verdicts or self.confirmed
        return bool(picks) or self.site or self.clock

    def apply(self, tables: Iterable[EventTable]) -> Iterator[EventTable]:
        """Each table of a few recordings as it is to be written."""
        if self.verdicts or self.confirmed:
            from sedtool.detection.verdicts import corrected  # It loads the label readers.

            everything = EventTable.concatenate(list(tables))
            tables = [corrected(everything, self.verdicts, self.confirmed)]
        number = {name: index for index, name in enumerate(self.origins.names)}
        sites = np.array(self.origins.known_sites if self.site else [], dtype=object)
        starts = np.array(self.origins.starts if self.clock else [], dtype="datetime64[ms]")
        for events in map(self._picked, tables):
            recording = np.array([number[name] for name in events.recordings])[events.recording]
            columns = {"site": sites[recording]} if self.site else {}
            if self.clock:
                columns["clock_time"] = _clock_times(starts[recording], events.onset)
            yield events.with_extra(**columns)

    def _picked(self, events: EventTable) -> EventTable:
        if not (self.only or self.ignore):
            return events
        for name in (*self.only, *self.ignore):
            choose(dict.fromkeys(events.classes), name, "class")
        kept = set(self.only or events.classes) - set(self.ignore)
        return events.reindex(classes=[name for name in events.classes if name in kept])


def _clock_times(starts: np.ndarray, onsets: np.ndarray) -> np.ndarray:
    """Times such as `2026-04-12 05:30:01.250`, which R and spreadsheets read, unlike ISO's."""
    times = np.datetime_as_string(starts + np.rint(onsets * 1000).astype("timedelta64[ms]"))
    return np.array([text.replace("T", " ") for text in times.tolist()], dtype=object)
