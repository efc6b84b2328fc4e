"""Asking a model for a better prompt, without showing it the held-out cases."""
