"""A-weighted sound levels of events, and the calibration of a recorder."""
