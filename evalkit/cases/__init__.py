"""Reading, writing and checking cases."""
