"""One thin module for each command: it parses, calls one stage and prints."""
