"""Keeping text out of what is shared."""
