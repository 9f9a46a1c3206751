"""The CRNN of Adavanne and Virtanen (2017), and the baseline that it was compared with."""

from sedtool.networks import backend  # noqa: F401
