"""A ranking as DataFrames."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Final

from evalkit.analysis.doubts import doubts_in_brief
from evalkit.analysis.frames import with_corrected_columns, with_rating_columns
from evalkit.comparison.contests import Contest
from evalkit.comparison.ranking.summary import RankingSummary

if TYPE_CHECKING:
    import pandas as pd

_ESTIMATE: Final = ("value", "low", "high")


def table_frame(summary: RankingSummary, contests: Sequence[Contest]) -> pd.DataFrame:
    import pandas as pd

    lines = [
        {
            "workload": table["workload"],
            "rank": line["rank"],
            "model": line["model_label"],
            **{key: line["score"][key] for key in ("passed", "total", "value", "low", "high", "errors")},
            **{key: line["usage"][key] for key in ("cost_per_pass_usd", "median_latency_s")},
            **{key: line[key] for key in ("cost_frontier", "latency_frontier")},
            "tied_with": [contest.in_frames[label] for label in line["tied_with"]],
            "criteria": line["status"],
            "run": line["id"],
            "doubts": doubts_in_brief(line["doubts"]),
            "prompt": line["prompt"],
        }
        for table, contest in zip(summary["tables"], contests, strict=True)
        for line in table["lines"]
    ]
    types = dict.fromkeys((*_ESTIMATE, "cost_per_pass_usd", "median_latency_s"), "float64")
    frame = pd.DataFrame(lines).astype(
        types | {"rank": "Int64", "cost_frontier": "boolean", "latency_frontier": "boolean"}
    )
    ratings = [line["score"].get("rating") for table in summary["tables"] for line in table["lines"]]
    rates = [line["score"].get("corrected") for table in summary["tables"] for line in table["lines"]]
    return with_rating_columns(with_corrected_columns(frame, rates), ratings)


def grid_frame(contests: Sequence[Contest]) -> pd.DataFrame:
    import pandas as pd

    grids = {
        contest.workload: pd.DataFrame(
            [
                [
                    None if any(row.outcome == "pending" for row in rows) else case.share(side)
                    for side, rows in enumerate(case.rows)
                ]
                for case in contest.shared
            ],
            index=pd.Index([case.case.id for case in contest.shared], name="case_id"),
            columns=list(contest.in_frames.values()),
            dtype="float64",
        )
        for contest in contests
    }
    return pd.concat(grids, names=["workload"]) if len(grids) > 1 else grids.popitem()[1]


def preferences_frame(summary: RankingSummary, contests: Sequence[Contest]) -> pd.DataFrame:
    import pandas as pd

    counts: Final = ("rank", "wins", "ties", "losses")
    lines = [
        [
            *(table["workload"], preference["rater"], contest.in_frames[line["label"]]),
            *(line[key] for key in counts),
            *(found[key] if found else None for found in (line["win_rate"], line["rating"]) for key in _ESTIMATE),
        ]
        for table, contest in zip(summary["tables"], contests, strict=True)
        for preference in table["preferences"]
        for line in preference["lines"]
    ]
    measures = [measure + end for measure in ("win_rate", "rating") for end in ("", "_low", "_high")]
    return pd.DataFrame(lines, columns=["workload", "chosen_by", "model", *counts, *measures])
