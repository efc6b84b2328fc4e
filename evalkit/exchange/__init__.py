"""Bundles, shared notebooks and other tools' formats."""
