"""Train one member of a model."""

from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from random import Random
from threading import Lock

import keras
import msgspec
import tensorflow as tf

from sedtool.inference.tiling import TiledNetwork
from sedtool.io.store.model import Member, MemberInfo
from sedtool.networks.fitting.export import export_graph
from sedtool.networks.fitting.loop import TrainingLoop
from sedtool.networks.fitting.min_batch import predict
from sedtool.networks.fitting.plan import TrainingPlan
from sedtool.networks.fitting.transfer import transfer
from sedtool.networks.fitting.validation import validate
from sedtool.sampling.class_bands import class_bandwidths
from sedtool.sampling.corpus import Corpus
from sedtool.sampling.member_tasks import MemberTask

# Keras's seed belongs to the process, so a cluster's worker trains one member at a time.
_one_at_a_time = Lock()


def train_member(
    task: MemberTask,
    training: Corpus,
    validation: Corpus | None,
    checkpoint: Path,
    start: Member | None = None,
) -> Member:
    """Return the trained member. Whatever the member `start` had seen counts as trained on."""
    inherited = start.info.trained_on | start.info.validated_on if start else frozenset()
    with _one_at_a_time:
        keras.backend.clear_session()
        _make_repeatable(task.seed)
        module = import_module(f"sedtool.networks.{task.settings.family}.{task.settings.network}")
        plan: TrainingPlan = module.plan(task.settings, training)
        if start:
            transfer(start, plan, training.classes)
        serving = plan.serving or plan.network
        tiling = plan.validation_tiling or plan.tiling
        tiled = TiledNetwork(partial(predict, serving), tiling, *plan.normaliser)
        check = (lambda: validate(tiled, validation, plan.detection)) if validation else None
        loop = TrainingLoop(plan, task, check, checkpoint)
        loop.run()

        weights = plan.network.get_weights()
        exported = plan.exported() if plan.exported else serving
        graph, shared = export_graph(exported, weights)
    info = MemberInfo(
        fold=task.fold if isinstance(task.fold, int) else None,
        run=task.run,
        role=plan.role,
        recipe=msgspec.to_builtins(plan.settings or task.settings),
        classes=training.classes,
        outputs=tuple(sorted(exported.output)),
        tiling=plan.tiling,
        detection=replace(plan.detection, priors=training.priors()),
        trained_on=_fingerprints(training) | inherited,
        validated_on=_fingerprints(validation),
        history=tuple(loop.history),
        kept_epoch=loop.kept_epoch,
        shared=shared,
        evaluation_only=task.evaluation_only,
        bandwidths=class_bandwidths(training),
    )
    return Member(info, *plan.normaliser, graph, weights)


def _make_repeatable(seed: int) -> None:
    keras.utils.set_random_seed(seed)
    tf.config.experimental.enable_op_determinism()
    # Keras seeds its layers from Python's global generator, which a Dask worker draws from too.
    vars(import_module(keras.random.SeedGenerator.__module__))["python_random"] = Random(seed)


def _fingerprints(corpus: Corpus | None) -> frozenset[str]:
    """Return the fingerprints of the recordings, and of those that clips were cut from."""
    recordings = [clip.recording for clip in (corpus.clips if corpus else ())]
    return frozenset(mark for each in recordings for mark in (each.fingerprint, each.origin))
