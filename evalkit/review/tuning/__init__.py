"""Trying rubrics against the grades that people gave."""
