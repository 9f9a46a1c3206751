"""Read and write audio, and the arrays of frames that may stand in for it."""
