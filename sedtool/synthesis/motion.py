"""A source that circles the microphones while it sounds."""

from dataclasses import dataclass

import numpy as np

from sedtool.core.movement import STEP
from sedtool.synthesis.responses import Responses, apply_response


@dataclass(frozen=True)
class Trajectory:
    """Its `directions` of (steps, 2) hold for one `STEP` each, from the scene's step `first`."""

    first: int
    directions: np.ndarray

    def pieces(self, onset: float, offset: float) -> list[tuple[float, float, float, float]]:
        """An event as (onset, offset, azimuth, elevation), cut wherever the direction changes."""
        turns = np.flatnonzero(np.diff(self.directions, axis=0).any(axis=1)) + 1
        edges = np.clip([onset, *((self.first + turns) / STEP.denominator), offset], onset, offset)
        rows = np.column_stack([edges[:-1], edges[1:], self.directions[[0, *turns]]])
        return [tuple(row) for row in rows.tolist() if row[1] > row[0]]


def circling(
    samples: np.ndarray,
    responses: Responses,
    *,
    start: int,
    rate: int,
    direction: tuple[float, float],
    speed: float,
) -> tuple[np.ndarray, int, Trajectory]:
    """(samples, channels) as heard, how many samples precede the direct sound, and the way taken.

    The source sets off from `direction` at the scene's sample `start`, and its azimuth grows by
    `speed` degrees a second. Each step has the response for its centre, and fades into the next.
    """
    step = float(STEP * rate)
    first, last = int(start // step), int((start + len(samples) - 1) // step)
    centres = (np.arange(first, last + 1) + 0.5) * step - start
    heard, latency, directions = np.zeros((len(samples), responses.channels), np.float32), None, []
    for index, centre in enumerate(centres):
        reached, response = responses.nearest(direction[0] + speed * centre / rate, direction[1])
        directions.append(reached)
        begin, end = max(int(centre - step), 0), min(int(centre + step) + 1, len(samples))
        shares = np.interp(np.arange(begin, end), centres, np.arange(len(centres)) == index)
        part, step_latency = apply_response(samples[begin:end] * shares.astype("f4"), response)
        latency = step_latency if latency is None else latency
        if (missing := begin + len(part) - len(heard)) > 0:
            heard = np.pad(heard, ((0, missing), (0, 0)))
        heard[begin : begin + len(part)] += part
    return heard, latency or 0, Trajectory(first, np.array(directions))
