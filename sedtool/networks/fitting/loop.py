"""The training loop: progress, early stopping, and a checkpoint after every epoch."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import numpy as np

from sedtool.core.errors import Diverged
from sedtool.execution.progress import progress
from sedtool.io.store.checkpoint import read_checkpoint, write_checkpoint
from sedtool.networks.fitting.min_batch import paired
from sedtool.networks.fitting.plan import Plan
from sedtool.networks.fitting.validation import Figures, rank
from sedtool.recipes.schema import Training
from sedtool.sampling.sequences import Batch

log = logging.getLogger(__name__)

STEPS_BEFORE_AN_ESTIMATE = 5
SECONDS_BETWEEN_CHECKPOINTS = 2


@dataclass
class Fit:
    """A training run. `seed` and the epoch's number decide each epoch's batches."""

    plan: Plan
    settings: Training
    validate: Callable[[], Figures] | None
    seed: int
    checkpoint: Path
    title: str
    work_after: float = 0
    history: list[Figures] = field(default_factory=list)
    _best: list[np.ndarray] = field(default_factory=list)
    _estimated: bool = False

    @property
    def kept_epoch(self) -> int:
        """The one that validated best or, without validation, the last."""
        return 1 + min(range(len(self.history)), key=lambda i: (rank(self.history[i]), -i))

    def run(self) -> None:
        """Train on from the checkpoint, if there is one, and leave the kept weights in place."""
        network = self.plan.network
        if not network.optimizer.built:
            network.optimizer.build(network.trainable_variables)
        # Dropout's random state is among the variables, so a resumed run is the same run.
        variables = [*network.variables, *network.optimizer.variables]
        if self.checkpoint.exists():
            self.history, state, self._best = read_checkpoint(self.checkpoint)
            for variable, value in zip(variables, state, strict=True):
                variable.assign(value)
            log.info("%s: resuming after epoch %d", self.title, len(self.history))

        saved = -math.inf
        while not self._finished():
            started = time.monotonic()
            figures: Figures = {"loss": self._epoch()}
            self.history.append(figures | (self.validate() if self.validate else {}))
            if self.validate and self.kept_epoch == len(self.history):
                self._best = network.get_weights()
            if time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS:
                state = [variable.numpy() for variable in variables]
                write_checkpoint(self.checkpoint, self.history, state, self._best)
                saved = time.monotonic()
            self._report(time.monotonic() - started)

        if self.validate:
            network.set_weights(self._best)
            log.info("%s: keeping epoch %d", self.title, self.kept_epoch)
        else:
            network.optimizer.finalize_variable_values(network.trainable_variables)

    def _finished(self) -> bool:
        done = len(self.history)
        waited = done - self.kept_epoch if done else 0
        return done >= self.settings.epochs or waited >= self.settings.patience

    def _epoch(self) -> float:
        epoch = len(self.history) + 1
        batches = self.plan.batches(np.random.default_rng([self.seed, epoch]))
        losses, times = [], []
        with progress(f"{self.title}, epoch {epoch}", self.plan.steps) as advance:
            for frames, targets in _one_ahead(map(paired, batches)):
                losses.append(
                    self.plan.network.train_on_batch(frames, targets, return_dict=True)["loss"]
                )
                times.append(time.monotonic())
                if len(times) == STEPS_BEFORE_AN_ESTIMATE and not self._estimated:
                    self._estimate(float(np.median(np.diff(times))))
                advance()
        if not np.isfinite(losses).all():
            raise Diverged(f"{self.title}: training diverged; --set a lower learning_rate")
        return float(np.mean(losses))

    def _estimate(self, seconds_a_step: float) -> None:
        self._estimated = True
        seconds = seconds_a_step * self.plan.steps * (self.settings.epochs - len(self.history))
        whole = seconds_a_step * self.plan.steps * self.settings.epochs
        total = f"; all that are left, roughly {_clock(seconds + whole * self.work_after)}"
        early = " plus validation, unless it stops early" * bool(self.validate)
        more = total * bool(self.work_after)
        log.info("%s: takes about %s%s%s", self.title, _clock(seconds), early, more)

    def _report(self, seconds: float) -> None:
        done, latest = len(self.history), self.history[-1]
        shown = [
            f"{name.replace('_', ' ')} {value:.3f}"
            for name in ("loss", "validation_error_rate", "validation_doa_error")
            if (value := latest.get(name)) is not None
        ]
        left = _clock(seconds * (self.settings.epochs - done))
        log.info(
            "%s: epoch %d/%d, %s, %s left",
            self.title,
            done,
            self.settings.epochs,
            ", ".join(shown),
            left,
        )


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _one_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Prepare the next batch while the network works on this one."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = thread.submit(next, batches, None)
            yield batch
