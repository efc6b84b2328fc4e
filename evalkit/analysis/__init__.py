"""Plain summaries of stored runs."""
