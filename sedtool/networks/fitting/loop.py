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
from sedtool.networks.fitting.plan import TrainingPlan
from sedtool.networks.fitting.validation import EpochScores, rank
from sedtool.sampling.member_tasks import MemberTask
from sedtool.sampling.sequences import TrainingBatch

log = logging.getLogger(__name__)

STEPS_BEFORE_AN_ESTIMATE = 5
SECONDS_BETWEEN_CHECKPOINTS = 2


@dataclass
class TrainingLoop:
    """A training run. The task's seed and the epoch's number decide each epoch's batches."""

    plan: TrainingPlan
    task: MemberTask
    validate: Callable[[], EpochScores] | None
    checkpoint: Path
    history: list[EpochScores] = field(default_factory=list)
    _best: list[np.ndarray] = field(default_factory=list)
    _estimated: bool = False

    @property
    def kept_epoch(self) -> int:
        """The epoch, counted from 1, that validated best or, without validation, the last."""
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
            log.info("%s: resuming after epoch %d", self.task.title, len(self.history))

        saved = -math.inf
        while not self._finished():
            started = time.monotonic()
            scores: EpochScores = {"loss": self._epoch()}
            self.history.append(scores | (self.validate() if self.validate else {}))
            if self.validate and self.kept_epoch == len(self.history):
                self._best = network.get_weights()
            if time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS:
                state = [variable.numpy() for variable in variables]
                write_checkpoint(self.checkpoint, self.history, state, self._best)
                saved = time.monotonic()
            self._report(time.monotonic() - started)

        if self.validate:
            network.set_weights(self._best)
            log.info("%s: keeping epoch %d", self.task.title, self.kept_epoch)
        else:
            network.optimizer.finalize_variable_values(network.trainable_variables)

    def _finished(self) -> bool:
        done = len(self.history)
        waited = done - self.kept_epoch if done else 0
        return done >= self.task.settings.epochs or waited >= self.task.settings.patience

    def _epoch(self) -> float:
        """Train one epoch, and return its mean loss."""
        epoch = len(self.history) + 1
        self.plan.start_epoch(epoch)
        batches = self.plan.batches(np.random.default_rng([self.task.seed, epoch]))
        losses, times = [], []
        with progress(f"{self.task.title}, epoch {epoch}", self.plan.steps) as advance:
            for frames, targets in _prefetched(map(paired, batches)):
                losses.append(
                    self.plan.network.train_on_batch(frames, targets, return_dict=True)["loss"]
                )
                times.append(time.monotonic())
                if len(times) == STEPS_BEFORE_AN_ESTIMATE and not self._estimated:
                    self._log_time_estimate(float(np.median(np.diff(times))))
                advance()
        if not np.isfinite(losses).all():
            raise Diverged(f"{self.task.title}: training diverged; --set a lower learning_rate")
        return float(np.mean(losses))

    def _log_time_estimate(self, seconds_per_step: float) -> None:
        self._estimated = True
        epochs, seconds_per_epoch = self.task.settings.epochs, seconds_per_step * self.plan.steps
        seconds = seconds_per_epoch * (epochs - len(self.history))
        message = f"takes about {_clock(seconds)}"
        if self.validate:
            message += " plus validation, unless it stops early"
        if later := seconds_per_epoch * epochs * self.task.work_after:
            message += f"; with the members after it, roughly {_clock(seconds + later)}"
        log.info("%s: %s", self.task.title, message)

    def _report(self, seconds: float) -> None:
        done, latest = len(self.history), self.history[-1]
        shown = [
            f"{name.replace('_', ' ')} {value:.3f}"
            for name in ("loss", "validation_error_rate", "validation_doa_error")
            if (value := latest.get(name)) is not None
        ]
        title, epochs = self.task.title, self.task.settings.epochs
        left = _clock(seconds * (epochs - done))
        log.info("%s: epoch %d/%d, %s, %s left", title, done, epochs, ", ".join(shown), left)


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _prefetched(batches: Iterator[TrainingBatch]) -> Iterator[TrainingBatch]:
    """Prepare the next batch while the network works on this one."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = thread.submit(next, batches, None)
            yield batch
