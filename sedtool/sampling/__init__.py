"""What a network learns from: splits, examples, targets and augmentation."""
