"""Exporting, sharing, verifying and repeating runs."""
