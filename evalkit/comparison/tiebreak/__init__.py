"""Settling two runs by the right answers to a few of the cases on which they differ."""
