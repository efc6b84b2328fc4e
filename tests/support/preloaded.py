"""Imported once by the fork server, so that fifty children don't each spend seconds on imports."""

import evalkit.api.running
import evalkit.api.workload  # noqa: F401
from evalkit.models.library import load_litellm

load_litellm()
