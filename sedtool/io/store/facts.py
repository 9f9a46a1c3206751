"""Describe a stored file in plain values: what it holds, and how it was made."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sedtool.core.errors import choose
from sedtool.core.labels import Labels
from sedtool.core.recording import Recording
from sedtool.io.store import features, model, probabilities
from sedtool.io.store.container import Container, to_json


def read_facts(path: Path) -> dict[str, Any]:
    """Return the facts that `sedtool info --json` prints."""
    file = Container(path)
    describe = {features.KIND: _features, model.KIND: _model, probabilities.KIND: _probabilities}
    facts = choose(describe, file.kind, "kind of file")(path)
    common = {"kind": file.kind, "format_version": file.version, "digest": file.digest}
    return common | {key: json.loads(to_json(v)) for key, v in facts.items()}


def _features(path: Path) -> dict[str, Any]:
    file = features.FeaturesFile(path)
    return {
        "features": file.settings,
        **_recordings(file.dataset.recordings, file.dataset.labels),
        "provenance": file.provenance,
    }


def _model(path: Path) -> dict[str, Any]:
    stored = model.read_model(path)
    members = [
        {
            "fold": member.info.fold,
            "run": member.info.run,
            "role": member.info.role,
            "parameters": sum(int(weight.size) for weight in member.weights),
            "trained_on": len(member.info.trained_on),
            "validated_on": len(member.info.validated_on),
            "kept_epoch": member.info.kept_epoch,
            "weight": member.info.weight,
            "recipe": member.info.recipe,
            "detection": member.info.detection,
            "history": member.info.history,
        }
        | ({"evaluation_only": True} if member.info.evaluation_only else {})
        | ({"encoder_weight": round(1 - member.head.network_weight, 3)} if member.head else {})
        for member in stored.members
    ]
    return {
        "features": stored.features,
        "classes": stored.classes,
        "detection": stored.detection,
        "members": members,
        "provenance": stored.provenance,
    }


def _probabilities(path: Path) -> dict[str, Any]:
    file = probabilities.ProbabilitiesFile(path)
    return {
        "hop": file.info.hop,
        "classes": file.info.classes,
        "tracks": file.info.tracks,
        **_recordings(file.info.recordings, file.labels),
        "seen": file.info.seen,
        "left_out": file.info.left_out,
        "validated_on_test": file.info.validated_on_test,
        "provenance": file.info.provenance,
    }


def _recordings(recordings: Sequence[Recording], labels: Labels) -> dict[str, Any]:
    events = labels.events
    count = np.bincount(events.label, minlength=len(events.classes)).tolist()
    seconds = np.bincount(events.label, events.offset - events.onset, len(events.classes)).tolist()
    return {
        "recordings": len(recordings),
        "seconds": float(sum(recording.duration for recording in recordings)),
        "annotated": len(events.recordings),
        "partly_checked": len(labels.partly_checked),
        "tags": dict(Counter(tag.label for _, tag in labels.tags or ())),
        "folds": dict(Counter(r.fold for r in recordings if r.fold is not None)),
        "directions": events.azimuth is not None,
        "labels": [
            {"class": label, "events": count[index], "seconds": round(seconds[index], 3)}
            for index, label in enumerate(events.classes)
        ],
    }
