"""The hierarchical CNNs of Chytas and Potamianos (2019)."""
