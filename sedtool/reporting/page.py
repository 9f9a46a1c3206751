"""The report: one HTML page that holds its own pictures, sound, style and script."""

import base64
import hashlib
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from sedtool.core.version import VERSION
from sedtool.core.wording import counted
from sedtool.evaluation.catalogue import METRICS, MetricSettings
from sedtool.execution.progress import progress
from sedtool.execution.threads import thread_pool
from sedtool.io.names import parts
from sedtool.metrics.areas import count_areas
from sedtool.metrics.tally import Scores
from sedtool.reporting import charts, page_tables, style
from sedtool.reporting.card import Card, EmbeddedSound, card, data_uri, sound
from sedtool.reporting.excerpt import excerpt
from sedtool.reporting.results import Results
from sedtool.reporting.selection import AudioSpan, Highlights, Tiles, highlights, most_telling

log = logging.getLogger(__name__)

TEMPLATES = Path(__file__).with_name("templates")
MAX_CURVES = 12
COLOURS = (
    "ink",
    "muted",
    "rule",
    "band",
    "reference",
    "missed",
    "detected",
    "false",
    "probability",
)


def render_page(results: Results, *, title: str, excerpts: int) -> str:
    """The page's HTML, with at most `excerpts` stretches of audio."""
    scores = {}
    if trial := results.trial:
        metrics = ["segment", "event", "seld"] if trial.has_directions else ["segment", "event"]
        scores = {name: METRICS[name].count(trial, MetricSettings()).scores() for name in metrics}
    tiles = Tiles(results)
    featured = highlights(results, tiles, excerpts)
    stretches = most_telling(results, tiles, featured, excerpts)
    with style.styled():
        cards, sounds = _cards(results, stretches, featured)
        pictures = {
            "precision_recall": _precision_recall(results, scores),
            "training": _training(results),
        }

    notes = list(results.notes)
    if faults := list(dict.fromkeys(c.excerpt.fault for c in cards.values() if c.excerpt.fault)):
        others = f" The same goes for {len(faults) - 1} more." if faults[1:] else ""
        notes.append(f"No sound or spectrogram for {faults[0]}.{others}")
    for note in notes:
        log.warning("%s", note)
    ids = {stretch: f"excerpt-{number}" for number, stretch in enumerate(stretches, start=1)}
    links = {results.recordings[s.recording]: ids[s] for s in reversed(stretches)}
    script = (TEMPLATES / "report.js").read_text(encoding="utf-8")
    return _template().render(
        title=title,
        facts=_facts(results),
        notes=notes,
        annotated=results.annotated,
        probabilities=bool(results.estimate.predictions),
        located=any(each.excerpt.angles for each in cards.values()),
        figures=page_tables.headlines(results, scores),
        highlights=featured,
        classes=page_tables.class_table(results, scores),
        confusions=page_tables.confusions(results) if results.annotated else None,
        coverage=_coverage(results, stretches, int(tiles.counts.sum())),
        cards=cards,
        sounds=sounds,
        ids=ids,
        recordings=page_tables.recording_table(results, links),
        inputs=parts(results.estimate.output.source)[-1],
        version=VERSION,
        colours={name: getattr(style, name.upper()) for name in COLOURS},
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **pictures,
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"clock": style.clock, "shortened": style.shortened}
    environment.filters |= {"number": page_tables.number, "counted": counted}
    return environment.get_template("report.html")


def _cards(
    results: Results, stretches: list[AudioSpan], featured: list[Highlights]
) -> tuple[dict[AudioSpan, Card], dict[AudioSpan, EmbeddedSound | None]]:
    """Each stretch's card and sound. Sound is encoded on other threads while this one draws."""
    wanted = [
        pair for group in featured for pair in zip(group.stretches, group.events.label, strict=True)
    ]
    cards, sounds = {}, {}
    with thread_pool(2) as pool, progress("drawing", len(stretches)) as advance:
        for stretch in stretches:
            labels = tuple(label for where, label in wanted if where == stretch)
            shown = excerpt(
                results, stretch.recording, stretch.start, stretch.stop, featured=labels
            )
            sounds[stretch] = pool.submit(sound, shown)
            cards[stretch] = card(shown)
            advance()
    return cards, {stretch: future.result() for stretch, future in sounds.items()}


def _facts(results: Results) -> list[str]:
    facts = [counted(len(results.recordings), "recording")]
    if not np.isnan(results.lengths.sum()):
        facts.append(f"{page_tables.span(results.lengths.sum())} of audio")
    facts.append(counted(len(results.detected.classes), "class"))
    if results.trial and (folds := sorted(set(results.trial.folds.values()))):
        facts.append(f"fold {folds[0]}" if len(folds) == 1 else f"{len(folds)} folds, pooled")
    return facts


def _coverage(results: Results, stretches: list[AudioSpan], available: int) -> str:
    order = "errors" if results.annotated else "detections"
    if len(stretches) == available:
        return f"Everything is shown, starting with the recording that has the most {order}."
    shown = len({stretch.recording for stretch in stretches})
    return (
        f"Showing the most telling {len(stretches)} of {available:,} stretches, from {shown} of "
        f"{counted(len(results.recordings), 'recording')}: those with the events "
        f"listed under Listen first, and those with the most {order}. "
        "The figures above cover all of them."
    )


def _precision_recall(results: Results, scores: Mapping[str, Scores]) -> dict[str, Any] | None:
    trial = results.trial
    if not (trial and trial.estimate.predictions):
        return None
    areas = count_areas(
        trial.reference_events,
        trial.estimate.tracks(),
        trial.durations_for("auc"),
        scored=trial.scored,
    )
    by_class = scores["segment"]["classes"]
    rankings = dict(zip(areas.classes, areas.rankings, strict=True))
    present = [name for name in areas.classes if by_class[name]["references"]]
    weakest = set(sorted(present, key=lambda name: by_class[name]["f_measure"])[:MAX_CURVES])
    curves = {name: rankings[name].curve() for name in present if name in weakest}
    lines = {
        name: (curve.recall, curve.precision) for name, curve in curves.items() if len(curve.level)
    }
    if not lines:
        return None
    points = {name: (by_class[name]["recall"], by_class[name]["precision"]) for name in lines}
    caption = "Of 1 s segments, as the threshold falls. A dot marks the detections in this report."
    if len(present) > MAX_CURVES:
        caption += f" Of {len(present)} classes, these are the {MAX_CURVES} weakest."
    return {"caption": caption, "picture": _svg(charts.precision_recall(lines, points))}


def _training(results: Results) -> dict[str, Any] | None:
    curves = [
        curve
        for curve in results.estimate.output.training_curves
        if any(charts.TRAINING.keys() & epoch.keys() for epoch in curve.history)
    ]
    if not curves:
        return None
    caption = "How each network of the model learnt, on its own training and validation recordings."
    return {"caption": caption, "picture": _svg(charts.training(curves))}


def _svg(figure: Figure) -> str:
    return data_uri("image/svg+xml", style.encode(figure, "svg"))
