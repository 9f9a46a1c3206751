"""Verdicts on detections: which to offer, where they are kept, and the page that asks."""
