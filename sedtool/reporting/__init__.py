"""Results for people: the report, the figure of a recording, and clips to listen to."""
