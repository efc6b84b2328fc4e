"""Weighing a score that someone else published."""
