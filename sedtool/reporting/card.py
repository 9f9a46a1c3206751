"""An excerpt as the report holds it: a picture, a sound, and a button over each event."""

import base64
import io
from dataclasses import dataclass

import numpy as np
import soundfile

from sedtool.core.errors import InputError
from sedtool.core.events import Event
from sedtool.io.audio.decoding import mixed_down, read_span, resample
from sedtool.reporting import style
from sedtool.reporting.excerpt import Excerpt
from sedtool.reporting.timeline import BAR, GAP, RIGHT, SPECTROGRAM, WIDTH, TimelineLayout, draw

DPI = 150
MAX_BUTTONS = 600
OVERHANG_SECONDS = 5
MP3_RATES = (16_000, 24_000, 32_000)


@dataclass(frozen=True)
class Button:
    """A clickable event. `box` is left, top, width and height in per cent of the picture."""

    kind: str
    event: Event
    box: tuple[float, ...]


@dataclass(frozen=True)
class EmbeddedSound:
    uri: str
    start: float


@dataclass(frozen=True)
class Card:
    """An excerpt's picture, and where the page lays its own elements over it."""

    excerpt: Excerpt
    picture: str
    size: tuple[float, float]
    # Boxes like a button's: all panels together, the spectrogram, and each class's name.
    panels: tuple[float, ...]
    spectrogram: tuple[float, ...]
    names: list[tuple[str, tuple[float, ...]]]
    buttons: list[Button]


def data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def card(excerpt: Excerpt) -> Card:
    """The excerpt's card. The browser sets the names, so they can be searched and in any script."""
    layout = TimelineLayout(excerpt, with_text=False)

    def box(*sizes: float) -> tuple[float, ...]:
        return tuple((100 * np.array(sizes) / np.tile([WIDTH, layout.height], 2)).round(3).tolist())

    buttons = []
    for detected, kinds in enumerate([("reference", "missed"), ("detected", "false")]):
        events, wrong, tops = layout.bars(detected=bool(detected))
        columns = (wrong.tolist(), tops, layout.x(events.onset), layout.x(events.offset))
        for (_, event), failed, top, left, right in zip(events, *columns, strict=True):
            buttons.append(Button(kinds[failed], event, box(left, top, right - left, BAR)))
    buttons.sort(key=lambda button: button.kind not in ("missed", "false"))

    image = style.encode(draw(layout), "webp", dpi=DPI, pil_kwargs={"quality": 82, "method": 1})
    across, lane = WIDTH - layout.left - RIGHT, layout.lane_height
    return Card(
        excerpt=excerpt,
        picture=data_uri("image/webp", image),
        size=(WIDTH, layout.height),
        panels=box(layout.left, GAP, across, layout.axis_top - GAP),
        spectrogram=box(layout.left, GAP, across, SPECTROGRAM),
        names=[
            (
                excerpt.reference.classes[c],
                box(0, layout.lanes_top + n * lane, layout.left - 16, lane),
            )
            for n, c in enumerate(excerpt.lanes)
        ],
        buttons=sorted(buttons[:MAX_BUTTONS], key=lambda button: button.event.onset),
    )


def sound(excerpt: Excerpt) -> EmbeddedSound | None:
    """The excerpt and what its events reach beyond it, as mono MP3 at a comfortable level."""
    if not excerpt.spectrogram:
        return None
    path = excerpt.spectrogram.path
    sides = (excerpt.reference, excerpt.detected)
    start = min(side.onset.min(initial=excerpt.start) for side in sides)
    stop = max(side.offset.max(initial=excerpt.stop) for side in sides)
    start = max(start, excerpt.start - OVERHANG_SECONDS)
    try:
        samples, rate = read_span(path, start, min(stop, excerpt.stop + OVERHANG_SECONDS))
    except InputError:
        return None
    if not len(samples):
        return None
    mono = np.nan_to_num(mixed_down(samples))
    mono -= mono.mean()
    mono *= 0.7 / max(np.abs(mono).max(), 1e-3)
    new_rate = next((each for each in MP3_RATES if each >= rate), MP3_RATES[-1])
    buffer = io.BytesIO()
    mono = np.concatenate(list(resample([mono], rate, new_rate)))
    soundfile.write(buffer, mono, new_rate, format="MP3", compression_level=0.65)
    return EmbeddedSound(data_uri("audio/mpeg", buffer.getvalue()), float(start))
