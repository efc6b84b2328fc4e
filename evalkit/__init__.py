"""Find out whether a language model can do your job.

>>> import evalkit as ek
"""

from importlib import import_module
from typing import Any

# Each name loads on first use, so that importing evalkit is quick.
_HOMES = {
    "App": "models.app",
    "Case": "types",
    "Cases": "api.cases",
    "Claim": "api.claim",
    "Criterion": "workload.criteria",
    "EvalkitError": "errors",
    "Grade": "types",
    "Model": "models.model",
    "Recorded": "models.recorded",
    "Reply": "types",
    "Run": "api.result",
    "Tool": "workload.tools",
    "Workload": "api.workload",
    "compare": "api.comparison",
    "history": "api.history",
    "load_cases": "api.cases",
    "load_run": "api.loading",
    "rank": "api.ranking",
    "run": "api.running",
    "setup": "api.form",
    "verify": "api.verification",
}
_MODULES = ("graders", "probes", "stats")
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"evalkit.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'evalkit' has no attribute '{name}'")
    return getattr(import_module(f"evalkit.{_HOMES[name]}"), name)
