"""Thin public fronts on the layers below."""
