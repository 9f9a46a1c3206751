"""Results for people: scores as tables, the report, figures, clips, and summaries of surveys."""
