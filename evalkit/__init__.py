"""Find out whether a language model can do your job.

Start with `load_cases`, `Workload`, `Model` and `run`, or with the form that `setup` shows.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalkit import graders, probes, stats
    from evalkit.api.cases import Cases, load_cases
    from evalkit.api.claim import Claim
    from evalkit.api.comparison import compare
    from evalkit.api.form import setup
    from evalkit.api.history import history
    from evalkit.api.loading import load_run
    from evalkit.api.ranking import rank
    from evalkit.api.result import Run
    from evalkit.api.run_all import run_all
    from evalkit.api.running import run
    from evalkit.api.tiebreak import tiebreak
    from evalkit.api.verification import verify
    from evalkit.api.workload import Workload
    from evalkit.errors import EvalkitError
    from evalkit.models.app import App
    from evalkit.models.model import Model
    from evalkit.models.recorded import Recorded
    from evalkit.types import Case, Grade, Reply
    from evalkit.workload.criteria import Criterion
    from evalkit.workload.tools import Tool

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
    "run_all": "api.run_all",
    "setup": "api.form",
    "tiebreak": "api.tiebreak",
    "verify": "api.verification",
}
__all__ = [
    "App",
    "Case",
    "Cases",
    "Claim",
    "Criterion",
    "EvalkitError",
    "Grade",
    "Model",
    "Recorded",
    "Reply",
    "Run",
    "Tool",
    "Workload",
    "compare",
    "graders",
    "history",
    "load_cases",
    "load_run",
    "probes",
    "rank",
    "run",
    "run_all",
    "setup",
    "stats",
    "tiebreak",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("evalkit.version").installed_version()
    if name not in __all__:
        raise AttributeError(f"module 'evalkit' has no attribute '{name}'", name=name, obj=import_module(__name__))
    return (
        getattr(import_module(f"evalkit.{_HOMES[name]}"), name) if name in _HOMES else import_module(f"evalkit.{name}")
    )


def __dir__() -> list[str]:
    return list(__all__)
