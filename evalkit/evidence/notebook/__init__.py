"""Executing a notebook and sharing it with its runs."""
