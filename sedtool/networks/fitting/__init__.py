"""What all networks share: the training loop, validation, the optimiser and the export."""

from sedtool.networks import backend  # noqa: F401
