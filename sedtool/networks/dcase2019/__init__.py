"""The hierarchical CNNs of Chytas and Potamianos (2019)."""

from sedtool.networks import backend  # noqa: F401
