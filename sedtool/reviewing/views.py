"""What the page is told about a review and its candidates, as values for JSON."""

from collections import Counter
from datetime import timedelta
from functools import cache

import numpy as np

from sedtool.core.errors import InputError
from sedtool.io.audio.decoding import probe
from sedtool.io.audio.origins import Origins
from sedtool.reporting.results import Results
from sedtool.reviewing import media
from sedtool.reviewing.framing import Band, Framing, class_framing
from sedtool.reviewing.session import ReviewSession

ULTRASOUND_HZ, SLOWED = 20_000, 10
MAX_NEIGHBOURS = 60


class ReviewViews:
    """The session's events must list their recordings in the order of the `results`."""

    def __init__(self, session: ReviewSession, results: Results, origins: Origins) -> None:
        self.session, self._results, self._origins = session, results, origins
        self._names, self._sites = results.detected.recordings, origins.sites
        self._framing = cache(self._class_framing)

    def overview(self) -> dict:
        """The candidates class by class, and all the classes that one can be changed to."""
        session = self.session
        judged = {verdict.event_label for verdict in session.file.verdicts()}
        return {
            "file": str(session.file.path),
            "order": session.order,
            "queues": [
                {"label": label, "numbers": [each.number for each in queue]}
                for label, queue in session.queues.items()
            ],
            "classes": sorted({*self._results.detected.classes, *judged}),
            "colours": media.colour_bar(),
            **self.progress(),
        }

    def progress(self) -> dict:
        """The candidates' verdicts by number, and how many of each status the whole file has."""
        verdicts = {
            number: {"status": v.status, "label": v.event_label}
            | {"onset": v.onset, "offset": v.offset}
            for number, v in self.session.verdicts().items()
        }
        totals = Counter(verdict.status for verdict in self.session.file.verdicts())
        return {"verdicts": verdicts, "totals": totals}

    def candidate(self, number: int, *, zoom: int, full_range: bool, tile: bool) -> dict:
        """A candidate with its picture, or with the `fault` for which it has none."""
        candidate, recording = self.session.candidates[number], self._recording(number)
        name = self._names[recording]
        started = self._origins.start_if_known(name)
        facts = {
            **vars(candidate),
            "recording": name,
            "site": self._sites[recording],
            "clock": started and f"{started + timedelta(seconds=candidate.onset):%a %F %T}",
        }
        try:
            path, start, stop, band = self._frame(number, zoom, full_range)
            picture = media.picture(path, start, stop, band, media.TILE if tile else media.LARGE)
        except InputError as error:
            return facts | {"fault": str(error)}
        suited = self._framing(candidate.label).band or band
        return facts | {
            "picture": picture,
            "slowed": SLOWED if sum(suited) / 2 > ULTRASOUND_HZ else 1,
            "neighbours": self._neighbours(recording, start, stop),
        }

    def sound(self, number: int, *, zoom: int, full_range: bool, slowed: int) -> bytes:
        """What the candidate's picture shows, as a WAV file."""
        path, start, stop, (low, _) = self._frame(number, zoom, full_range)
        return media.sound(path, start, stop, low=low, slowed=slowed)

    def _recording(self, number: int) -> int:
        return int(self.session.events.recording[number])

    def _frame(self, number: int, zoom: int, full_range: bool) -> tuple[str, float, float, Band]:
        """The audio file, and the times and frequencies to show, as far as the file has them."""
        candidate = self.session.candidates[number]
        path = self._results.audio(self._names[self._recording(number)])
        info, framing = probe(path, allow_truncated=True), self._framing(candidate.label)
        if candidate.onset >= info.duration:
            raise InputError(f"{path}: ends before {candidate.onset:g} s; is it the right audio?")
        start, stop = framing.span(candidate.onset, candidate.offset, zoom, info)
        top = info.rate / 2
        low, high = (0, top) if full_range or framing.band is None else framing.band
        return path, start, stop, (low if low < 0.8 * top else 0, min(high, top))

    def _class_framing(self, label: str) -> Framing:
        return class_framing(self._results.detected.reindex(classes=[label]), self._results)

    def _neighbours(self, recording: int, start: float, stop: float) -> list[dict]:
        """All detections in a stretch, of any class."""
        events = self._results.detected
        near = (events.recording == recording) & (events.offset > start) & (events.onset < stop)
        return [
            {"onset": event.onset, "offset": event.offset, "label": event.label}
            for _, event in events.rows(np.flatnonzero(near)[:MAX_NEIGHBOURS])
        ]
