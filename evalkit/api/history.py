"""`history`: every stored run, as a table that also draws itself."""

from pathlib import Path
from typing import Any

import pandas as pd

from evalkit.api.decision import as_run, side_of
from evalkit.api.result import Run
from evalkit.comparison.history.summary import history_summary
from evalkit.comparison.history.view import history_html
from evalkit.errors import EvalkitError
from evalkit.files import PathLike, shown_path
from evalkit.runs.store import resolve_runs_dir
from evalkit.types import Json
from evalkit.ui.render import static_bundle

_COLUMNS = {
    **dict.fromkeys(("run", "workload", "model", "started"), "str"),
    **dict.fromkeys(("passed", "total"), "Int64"),
    **dict.fromkeys(("value", "low", "high"), "float64"),
    **dict.fromkeys(("errors", "cases", "attempts"), "Int64"),
    **dict.fromkeys(("cost_usd", "cost_per_pass_usd", "median_latency_s"), "float64"),
    **{"criteria": "str", "complete": "bool", "changed": "str", "path": "str"},
}
_GAP_COLUMNS = {
    **{"difference": "difference", "difference_low": "low", "difference_high": "high", "p_value": "p_value"},
    **{"comparison": "comparison", "finding": "finding"},
}


def history(runs_dir: PathLike | None = None, *, baseline: Run | PathLike | None = None) -> pd.DataFrame:
    """A DataFrame of every stored run, oldest first. In a notebook it shows a chart for each workload too.

    `changed` names the inputs that differ from the workload's run before, and `path` is what `load_run` takes.
    With a `baseline`, each other run of its workload is set against it: unpaired, unless its cases are the same.

    Example:
        >>> cases = [{"input": "2 + 2?", "expected": "4", "bot": "4"}]
        >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"), runs_dir="sums")
        >>> ek.history("sums")["passed"].tolist()
        [1]
    """
    if isinstance(runs_dir, Run):
        raise EvalkitError("ek.history takes a folder of runs. To follow runs against this one, use baseline=run.")
    first = None if baseline is None else as_run(baseline, "history")
    if first and first.score.value is None:
        raise EvalkitError(f"The baseline has no result to compare with. {first.score}")
    folder: Path = first._runs_dir if first and runs_dir is None else resolve_runs_dir(runs_dir)
    if folder.is_file():
        raise EvalkitError(f"{shown_path(folder)} is a file. Give the folder that holds the runs, such as 'runs'.")
    summary = history_summary(folder, side_of(first) if first else None)
    lines = [line | {"changed": ", ".join(line["changed"])} for line in summary["lines"]]
    table = pd.DataFrame(lines, columns=list(_COLUMNS)).astype(_COLUMNS)
    table["started"] = pd.to_datetime(table["started"], utc=True, errors="coerce", format="ISO8601")
    for column, key in _GAP_COLUMNS.items() if first else ():
        table[column] = [(line["gap"] or {}).get(key) for line in lines]
    shown = History(table)
    shown._source = table.copy(), summary
    return shown


class History(pd.DataFrame):
    """Whatever is made from it, or changed in it, is shown as an ordinary DataFrame."""

    _source: Any = None

    def _repr_mimebundle_(self, **_: Any) -> Json:
        if self._source is None or not self.equals(self._source[0]):
            return {}
        return static_bundle(history_html(self._source[1]), repr(self), styles=["comparison/comparison.css"])
