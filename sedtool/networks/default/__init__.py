"""The default networks: the detector, and the locator that adds directions to it."""
