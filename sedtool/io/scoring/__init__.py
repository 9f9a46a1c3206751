"""Read what is scored: a system's output and its reference, whatever kind of file holds them."""
