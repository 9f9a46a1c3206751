"""From audio to frames of (bands, planes). Nothing here is fitted to the data."""
