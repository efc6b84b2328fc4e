"""`history`: every stored run, as a table that also draws itself."""

import pandas as pd

from evalkit.analysis.pairing import side_of
from evalkit.api.decision import as_run
from evalkit.api.result import Run, state_of
from evalkit.comparison.history.frame import History
from evalkit.comparison.history.summary import history_summary
from evalkit.errors import EvalkitError
from evalkit.files import PathLike
from evalkit.runs.store import resolve_runs_dir


def history(runs_dir: PathLike | None = None, *, baseline: Run | PathLike | None = None) -> pd.DataFrame:
    """A DataFrame of every stored run, oldest first. In a notebook it shows a chart for each workload too.

    `changed` names the parts of the setup that differ from the workload's run before. `load_run` takes a `path`.
    With a `baseline`, each other run of its workload is set against it: unpaired, unless its cases are the same.

    Example:
        >>> cases = [{"input": "2 + 2?", "expected": "4", "bot": "4"}]
        >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"), runs_dir="sums")
        >>> ek.history("sums")["passed"].tolist()
        [1]
    """
    if isinstance(runs_dir, Run):
        raise EvalkitError("ek.history takes a folder of runs. To follow runs against this one, use baseline=run.")
    first = None if baseline is None else state_of(as_run(baseline, "history"))
    folder = first.runs_dir if first and runs_dir is None else resolve_runs_dir(runs_dir)
    return History.of(history_summary(folder, side_of(first.stored) if first else None))
