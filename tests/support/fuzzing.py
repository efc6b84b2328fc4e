"""Fuzz tests are seeded and quick. EVALKIT_FUZZ_EXAMPLES runs them at length."""

import os


def examples(quick):
    return int(os.environ.get("EVALKIT_FUZZ_EXAMPLES", quick))
