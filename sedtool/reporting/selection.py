"""What a report shows: the events to hear first, and the most telling stretches of audio."""

from dataclasses import dataclass

import numpy as np

from sedtool.core.events import EventTable
from sedtool.reporting.results import Results

HIGHLIGHTS = 6
# A stretch is this many typical events long, so that each is wide enough to see and click.
EVENTS_ACROSS = 60
STRETCH_SECONDS = (4, 30)


@dataclass(frozen=True)
class AudioSpan:
    recording: int
    start: float
    stop: float


@dataclass(frozen=True)
class Highlights:
    """Some events of one kind out of `total`, each with the stretch that it lies in."""

    title: str
    kind: str
    total: int
    events: EventTable
    stretches: list[AudioSpan]


class Tiles:
    """Every recording cut into equal stretches, which are numbered across all recordings."""

    def __init__(self, results: Results) -> None:
        events = results.reference if len(results.reference) else results.detected
        typical = np.median(events.offset - events.onset) if len(events) else np.inf
        longest = np.clip(EVENTS_ACROSS * typical, *STRETCH_SECONDS)
        self.counts = np.ceil(results.durations / (1.02 * longest)).astype(np.int64)
        self.firsts = self.counts.cumsum() - self.counts
        self._lengths = results.durations / self.counts

    def of(self, events: EventTable) -> np.ndarray:
        """The number of the stretch that holds each event's middle."""
        within = (events.onset + events.offset) / 2 // self._lengths[events.recording]
        last = self.counts[events.recording] - 1
        return self.firsts[events.recording] + np.minimum(within, last).astype(np.int64)

    def recording(self, numbers: np.ndarray) -> np.ndarray:
        return self.firsts.searchsorted(numbers, "right") - 1

    def stretches(self, numbers: np.ndarray) -> list[AudioSpan]:
        owners = self.recording(numbers)
        within, lengths = numbers - self.firsts[owners], self._lengths[owners]
        columns = (owners, within * lengths, (within + 1) * lengths)
        return list(map(AudioSpan, *(column.tolist() for column in columns)))


def highlights(results: Results, tiles: Tiles, limit: int) -> list[Highlights]:
    """The two lists under "Listen first", which together need at most `limit` stretches."""
    detected = results.detected
    if results.annotated:
        alarms, misses = detected.rows(results.false), results.misses
        best = "Longest" if detected.score is None else "Most confident"
        lists = [
            (f"{best} false alarms", "false", alarms, -_confidence(alarms)),
            ("Longest misses", "missed", misses, misses.onset - misses.offset),
        ]
    else:
        first, last = "Most confident", "Least certain"
        if detected.score is None:
            first, last = "Longest", "Shortest"
        lists = [
            (f"{first} detections", "detected", detected, -_confidence(detected)),
            (f"{last} detections", "detected", detected, _confidence(detected)),
        ]
    found = []
    for number, (title, kind, events, rank) in enumerate(lists):
        order = np.lexsort((events.onset - events.offset, rank))
        top = events.rows(order[: min(HIGHLIGHTS, (limit + 1 - number) // 2)])
        found.append(Highlights(title, kind, len(events), top, tiles.stretches(tiles.of(top))))
    return found


def most_telling(
    results: Results, tiles: Tiles, featured: list[Highlights], limit: int
) -> list[AudioSpan]:
    """The stretches to show: the highlights', then each recording's worst, then its next worst."""
    errors = [results.detected.rows(results.false), results.misses]
    weighted = [(tiles.of(events), 1000) for events in errors]
    weighted += [(tiles.of(events), 1) for events in (results.detected, results.reference)]
    # Stretches without events fill whatever room is left.
    for first, count in zip(tiles.firsts[:limit], tiles.counts[:limit], strict=True):
        weighted.append((first + np.arange(min(count, limit)), 0))
    numbers, which = np.unique(
        np.concatenate([indices for indices, _ in weighted]), return_inverse=True
    )
    weights = np.concatenate([np.full(len(indices), weight) for indices, weight in weighted])
    interest, owners = np.bincount(which, weights), tiles.recording(numbers)

    order = np.lexsort((-interest, owners))
    turn = np.empty(len(order), dtype=np.int64)
    turn[order] = np.arange(len(order)) - owners.searchsorted(owners)
    needed = np.isin(numbers, np.concatenate([tiles.of(group.events) for group in featured]))
    chosen = np.lexsort((-interest, turn, interest == 0, ~needed))[:limit]
    worst_first = -np.bincount(owners, interest)[owners[chosen]]
    return tiles.stretches(numbers[chosen[np.lexsort((chosen, worst_first))]])


def _confidence(events: EventTable) -> np.ndarray:
    return events.offset - events.onset if events.score is None else events.score
