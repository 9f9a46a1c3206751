"""The training plan of networks that learn from plain sequences of frames."""

import keras

from sedtool.core.settings import Tiling
from sedtool.networks.fitting.losses import activity_loss
from sedtool.networks.fitting.plan import TrainingPlan
from sedtool.recipes.schema import CrnnRecipe, MlpRecipe, OwnRecipe
from sedtool.sampling.corpus import Corpus
from sedtool.sampling.sequences import SequenceBatches


def sequence_plan(
    network: keras.Model,
    settings: CrnnRecipe | MlpRecipe | OwnRecipe,
    corpus: Corpus,
    *,
    context: int = 0,
) -> TrainingPlan:
    """Return a plan that trains with Adam and predicts one sequence after another.

    Each training sequence has `context` more frames on either side.
    """
    network.compile(keras.optimizers.Adam(settings.learning_rate), activity_loss(corpus))
    batches = SequenceBatches(corpus, settings.sequence, settings.batch, context)
    return TrainingPlan(
        network=network,
        batches=batches,
        steps=batches.steps,
        normaliser=corpus.normaliser,
        tiling=Tiling(length=settings.sequence, step=settings.sequence),
    )
