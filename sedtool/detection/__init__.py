"""From frame probabilities to events."""
