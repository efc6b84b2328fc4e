"""Grouping cases by what they mean."""
