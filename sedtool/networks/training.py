"""Train a model's members: side by side, one after another, or on a cluster.

Each finished member is kept as a model file of its own, so an interrupted run resumes.
"""

import logging
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from sedtool.core.settings import FeatureSettings
from sedtool.execution.jobs import run_jobs
from sedtool.execution.processes import can_fork
from sedtool.execution.progress import without_bars
from sedtool.execution.threads import cores
from sedtool.io.store.model import Member, Model, read_model, write_model
from sedtool.io.writer.atomic import replacing
from sedtool.sampling.member_tasks import MemberTask
from sedtool.sampling.splits import split
from sedtool.sampling.training_data import TrainingData
from sedtool.sampling.warm_start import starting_member

log = logging.getLogger(__name__)

MAX_PROCESSES = 4  # unless --jobs says otherwise, since each takes a gigabyte
# Keras imports these wherever they are installed, which takes a second. Our networks use none.
KERAS_EXTRAS = ("matplotlib", "pandas", "scipy.signal", "sklearn")


class ThreadLimits(NamedTuple):
    """Threads within one of TensorFlow's operations, and between them. None lets it choose."""

    within: int | None
    between: int | None


TrainingJob = Callable[[ThreadLimits, tuple[MemberTask, Path]], None]


def train_members(
    data: TrainingData,
    tasks: Mapping[Path, MemberTask],
    *,
    init: Path | None,
    jobs: int | None,
    scheduler: str | None,
) -> list[Member]:
    """Return the member of each task. Those whose file does not exist yet are trained."""
    features = [file.path.absolute() for file in data.files]
    job = partial(_train_to_file, features, init and init.absolute())
    if waiting := {path: task for path, task in tasks.items() if not path.exists()}:
        _run(job, waiting, data.features, jobs, scheduler)
    return [read_model(path).members[0] for path in tasks]


def _run(
    job: TrainingJob,
    waiting: Mapping[Path, MemberTask],
    features: FeatureSettings,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    tasks = list(waiting.values())
    # A small network cannot keep several cores busy, so its members train side by side.
    forked = not scheduler and all(task.settings.small for task in tasks) and can_fork()
    at_once = min(len(tasks), jobs or min(cores(), MAX_PROCESSES)) if forked else 1
    # One thread an operation is as quick for them, and gives the same weights on any number.
    limits = ThreadLimits(1, (jobs or cores()) // at_once) if forked else ThreadLimits(jobs, jobs)
    work = [task.settings.work(features) for task in tasks]
    items = [
        (replace(task, work_after=sum(work[n + at_once :: at_once]) / work[n]), path)
        for n, (path, task) in enumerate(waiting.items())
    ]
    if scheduler:
        run_jobs(partial(job, limits), items, scheduler=scheduler, on_result=_log_done)
    elif forked:
        with without_bars() if at_once > 1 else nullcontext():
            run_jobs(partial(_in_worker, job, limits), items, jobs=at_once, processes=True)
    else:
        for item in items:
            job(limits, item)


def _in_worker(job: TrainingJob, limits: ThreadLimits, item: tuple[MemberTask, Path]) -> None:
    """Run the job with Keras loaded without its extras, since no user's code shares it here."""
    hidden = [name for name in KERAS_EXTRAS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    import_module("sedtool.networks.backend")
    for name in hidden:
        del sys.modules[name]
    job(limits, item)


def _log_done(item: tuple[MemberTask, Path], _: None) -> None:
    log.info("%s: done", item[0].title)


def _train_to_file(
    features: Sequence[Path], init: Path | None, limits: ThreadLimits, item: tuple[MemberTask, Path]
) -> None:
    """Write one member as a model of its own. This may run in another process."""
    task, path = item
    data = TrainingData(features)
    training, validation = data.corpora(task.fold, task.settings.validate)
    test = split(data.dataset, task.fold, task.settings.validate).test
    start = starting_member(read_model(init), task.number, test) if init else None

    from sedtool.networks.backend import limit_threads
    from sedtool.networks.fitting.member import train_member

    limit_threads(*limits)
    checkpoint = path.with_suffix(".checkpoint")
    member = train_member(task, training, validation, checkpoint, start)
    if data.features.encoder and "activity" in member.info.outputs:
        from sedtool.sampling.head_fitting import with_head

        member = with_head(member, training, task.title)
    with replacing(path) as draft:
        write_model(draft, Model(data.features, [], [member]))
    checkpoint.unlink()
