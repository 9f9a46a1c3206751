"""The default networks: the detector, and the locator that adds directions to it."""

from sedtool.networks import backend  # noqa: F401
