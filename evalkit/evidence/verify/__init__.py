"""Rechecking evidence from its own data."""
