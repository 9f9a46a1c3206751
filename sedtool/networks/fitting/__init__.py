"""What all networks share: the training loop, validation, the optimiser and the export."""
