"""Choices between two replies, by a judge or by people."""
