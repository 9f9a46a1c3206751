"""What an example sounds like: its embedding, and the picture by which its likes are placed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sedtool.core.errors import InputError
from sedtool.execution.jobs import run_jobs
from sedtool.io.audio.decoding import probe, read_span
from sedtool.retrieval.embedding import Embedder
from sedtool.retrieval.examples import Example

LONGEST_EXAMPLE = 60  # seconds
SHORT_RECORDING = 10  # seconds. Such a file is embedded once for all its examples.
LONGEST_TEMPLATE, TEMPLATE_MARGIN = 64, 2  # frames of a picture
EDGE_LEVEL = 0.3  # A sound ends where its level falls below this share of its peak.


@dataclass(frozen=True, eq=False)
class Template:
    """An example's embedding, with the `picture` and the `samples` of its loudest part.

    The sound lasts `length` frames, and its first is `lead` frames before the picture's.
    """

    example: Example
    embedding: np.ndarray
    picture: np.ndarray
    samples: np.ndarray
    lead: int
    length: int


def make_templates(
    examples: Sequence[Example], embedder: Embedder, *, jobs: int | None
) -> list[Template]:
    """Return a template for each example, in order."""
    excerpts = defaultdict(list)
    for example in examples:
        excerpts[example.path, *_excerpt(example, embedder.context_seconds)].append(example)
    made = run_jobs(
        lambda key: _templates(*key, excerpts[key], embedder), list(excerpts), jobs=jobs
    )
    by_example = {template.example: template for group in made for template in group}
    return [by_example[example] for example in examples]


def _excerpt(example: Example, context: float) -> tuple[float, float]:
    """Return the seconds of the example's file that its embedding depends on."""
    duration = float(probe(example.path, allow_truncated=True).duration)
    if example.onset >= duration:
        raise InputError(
            f"{example.path}: ends at {duration:g} s, before its example at {example.onset:g} s; "
            "correct the label"
        )
    if example.is_clip and example.status == "present" and duration > LONGEST_EXAMPLE:
        raise InputError(
            f"{example.path}: is too long for a clip, at {duration:g} s; "
            f"cut it to {LONGEST_EXAMPLE} s or less, or label the sound in it"
        )
    if duration <= SHORT_RECORDING:
        return 0, duration
    offset = min(example.offset, example.onset + LONGEST_EXAMPLE)
    margin = max(context, (offset - example.onset) / 2)  # Half of the excerpt shows the background.
    return max(example.onset - margin, 0), offset + margin


def _templates(
    path: str, start: float, end: float, examples: Sequence[Example], embedder: Embedder
) -> list[Template]:
    block, rate = read_span(path, start, end)
    if not np.isfinite(block).all() or not len(block):
        raise InputError(f"{path}: has no valid samples at {start:g} s; repair or remove it")
    samples = np.concatenate(list(embedder.samples([block], rate)))
    is_clip = all(example.is_clip and example.status == "present" for example in examples)
    analysis = embedder.analyse(samples, clip=is_clip)
    picture, grid = analysis.picture().astype(np.float32), embedder.picture_grid
    level = np.linalg.norm(picture, axis=1)

    extents = []
    for example in examples:
        if example.is_clip:
            loud = np.flatnonzero(level >= EDGE_LEVEL * level.max())
            first, stop = loud[0], loud[-1] + 1
        else:
            first, stop = np.rint(grid.position([example.onset - start, example.offset - start]))
        first = int(min(max(first, 0), len(picture) - 1))
        extents.append((first, int(min(max(stop, first + 1), len(picture)))))
    # An embedding for each half step of the sound, and at least one.
    centres = [np.linspace(a, b, 2 * (1 + (b - a) // 32) + 1)[1::2] for a, b in extents]
    embeddings = embedder.embed(analysis, grid.seconds(np.concatenate(centres)))
    by_example = np.split(embeddings, np.cumsum([len(each) for each in centres])[:-1])

    templates, hop = [], int(grid.hop * embedder.rate)
    for example, (first, stop), rows in zip(examples, extents, by_example, strict=True):
        if example.status == "present" and not samples[first * hop : stop * hop].any():
            onset = start + float(first * grid.hop)
            raise InputError(f"{path}: is silent at {onset:g} s; correct or remove that example")
        part = _loudest(level, first, stop)
        sound = samples[part.start * hop : part.stop * hop].copy()
        embedding = rows.mean(axis=0, dtype=np.float32)
        templates.append(
            Template(
                example, embedding, picture[part].copy(), sound, part.start - first, stop - first
            )
        )
    return templates


def _loudest(level: np.ndarray, first: int, stop: int) -> slice:
    """Return the frames of a sound with a margin or, if it is long, its loudest stretch."""
    first, stop = max(first - TEMPLATE_MARGIN, 0), min(stop + TEMPLATE_MARGIN, len(level))
    length = min(stop - first, LONGEST_TEMPLATE)
    first += int(np.convolve(level[first:stop], np.ones(length), "valid").argmax())
    return slice(first, first + length)
