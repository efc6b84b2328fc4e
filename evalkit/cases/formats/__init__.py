"""Files in, tables out, and back. Nothing here knows what a case is."""
