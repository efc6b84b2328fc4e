"""`load_run`: a run from wherever it is kept."""

from evalkit.api.result import Run
from evalkit.evidence.loading import load_stored
from evalkit.files import PathLike


def load_run(path: PathLike, id: str | None = None) -> Run:
    """Open a run from its folder, a bundle, a shared notebook or another tool's log. No code in it is run.

    Where the path holds several runs, `id` picks one. The start of an id is enough.

    Example:
        >>> cases = [{"input": "2 + 2?", "expected": "4", "bot": "4"}]
        >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"))
        >>> ek.load_run(run.export("sums.zip")).score.passed
        1
    """
    return Run(load_stored(path, id))
