"""What `evaluate` and `compare` share: the options sorted out, the inputs read, metrics counted."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from sedtool.core.errors import UsageError, choose, suggest
from sedtool.core.paths import Paths
from sedtool.evaluation.catalogue import METRICS, Settings
from sedtool.evaluation.loading import Inputs, load_trials
from sedtool.evaluation.summary import Runs
from sedtool.evaluation.trial import Trial
from sedtool.io.atomic import protect_inputs
from sedtool.metrics.psds import Scenario

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Study:
    systems: list[list[Trial]]  # For each system, a trial for each run.
    metrics: list[str]
    settings: Settings

    @classmethod
    def load(
        cls,
        systems: Sequence[Paths],
        metrics: str | Iterable[str] | None,
        options: Mapping[str, Any],
        output: str | Path | None = None,
    ) -> "Study":
        """`options` are the fields of `Inputs`, `Settings` and `DetectionOptions`."""
        names = list(dict.fromkeys([metrics] if isinstance(metrics, str) else metrics or ()))
        chosen = [choose(METRICS, name, "metric") for name in names]
        own, settings, detection = _sorted_out(options)
        inputs = Inputs(**own, detection=detection)
        protect_inputs(Path(output) if output else None, inputs.files(*systems))
        checked = Settings(**settings)

        points = any(isinstance(metric.defaults, Scenario) for metric in chosen)
        trials = load_trials(systems, inputs, operating_points=points)
        if not names:
            located = all(trial.has_directions for runs in trials for trial in runs)
            names = ["segment", "event", "seld"] if located else ["segment", "event"]
        for option, value in settings.items():
            users = [name for name, metric in METRICS.items() if option in metric.options]
            if value != getattr(Settings, option) and not set(users) & set(names):
                flag = "--" + option.replace("_", "-")
                log.warning("%s has no effect without --metric %s", flag, " or ".join(users))
        return cls(trials, names, checked)

    def count(self, metric: str, recordings: Sequence[str]) -> list[Runs]:
        """Each system's tallies."""
        count = METRICS[metric].count
        return [
            Runs(trials, [count(trial, self.settings) for trial in trials], recordings)
            for trials in self.systems
        ]

    def conditions(self, metric: str, recordings: Sequence[str]) -> dict[str, Any]:
        """What a reader must know beside the figures."""
        trials = [trial for runs in self.systems for trial in runs]
        return {
            "settings": METRICS[metric].settings(self.settings),
            "recordings": len(recordings),
            "seen": len({name for trial in trials for name in trial.seen} & set(recordings)),
            "validated_on_test": any(trial.output.validated_on_test for trial in trials),
        }


def recordings_of(trials: Sequence[Trial]) -> list[str]:
    return list(dict.fromkeys(name for trial in trials for name in trial.truth.recordings))


def _sorted_out(options: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The options that were given: those of the inputs, of the metrics, and of detection."""
    rest = {name: value for name, value in options.items() if value is not None}
    names = [[field.name for field in fields(group)] for group in (Inputs, Settings)]
    inputs, settings = ({name: rest.pop(name) for name in own if name in rest} for own in names)
    rest |= inputs.pop("detection", {})
    if rest:
        from sedtool.detection.options import DetectionOptions

        known = [*names[0], *names[1], *DetectionOptions.__annotations__]
        for name in rest.keys() - known:
            raise UsageError(f"unknown option {name!r}; {suggest(name, known)}")
    return [inputs, settings, rest]
