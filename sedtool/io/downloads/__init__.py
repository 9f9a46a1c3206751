"""Fetch published data sets, verify them and unpack them."""
