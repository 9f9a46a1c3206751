"""What training needs apart from networks: splits, windows, targets and validation."""
