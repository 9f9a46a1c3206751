"""Networks whose code the user brings."""
