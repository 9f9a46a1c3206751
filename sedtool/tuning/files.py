"""Read a model, tune it in one of the two ways, and write the tuned copy."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from sedtool.detection.options import DetectionOptions
from sedtool.inference.models import load_models
from sedtool.io.store import model
from sedtool.io.store.container import Container, provenance
from sedtool.io.store.model import write_model
from sedtool.io.store.predictions import read_predictions
from sedtool.io.store.workspace import Target, digest_of
from sedtool.tuning.detection_settings import Objective
from sedtool.tuning.models import tuned_model, tuning_set
from sedtool.tuning.verdict_thresholds import model_for_precision


@dataclass(frozen=True)
class TuningFiles:
    """The models and probabilities that `tune` reads, and where it writes."""

    models: list[Path]
    probabilities: list[Path]
    output: str | Path | None
    force: bool

    def tune_for(self, objective: Objective, inputs: list[Path], jobs: int | None) -> Path:
        """Write the model with the settings that score best. `inputs` are never overwritten."""
        source = load_models(self.models)
        data = tuning_set(read_predictions(self.probabilities), source, objective)
        digests = sorted(Container(path).digest for path in self.probabilities)
        target = self._target(digest_of(source.digest, digests, objective), inputs)

        def write(draft: Path) -> None:
            tuned, scores = tuned_model(source, data, jobs)
            facts = {"models": self.models, "metric": objective.metric, "figure": objective.figure}
            made = source.provenance | provenance("tune", **facts, **scores)
            write_model(draft, replace(tuned, provenance=made, digest=target.digest))

        return target.make(write)

    def tune_for_precision(
        self, verdicts: Path, precision: float, options: DetectionOptions
    ) -> Path:
        """Write the model with the lowest `min_score` at which the verdicts show `precision`."""
        source = load_models(self.models)
        tuned, found = model_for_precision(source, verdicts, precision, options, self.probabilities)
        estimates = {label: asdict(estimate) for label, estimate in found.items()}
        digest = digest_of(source.digest, tuned.detection, precision, estimates)
        target = self._target(digest, [verdicts])
        facts = {"models": self.models, "verdicts": verdicts, "precision": precision}
        made = source.provenance | provenance("tune", **facts, estimates=estimates)
        tuned = replace(tuned, provenance=made, digest=target.digest)
        return target.make(lambda draft: write_model(draft, tuned))

    def _target(self, digest: str, other_inputs: list[Path]) -> Target:
        stem = self.models[0].stem
        return Target.plan(
            self.output,
            kind=model.KIND,
            name=f"{stem.rpartition('-')[0] or stem}-tuned",
            digest=digest,
            inputs=[*self.models, *self.probabilities, *other_inputs],
            force=self.force,
        )
