"""What ratings say of runs that pass rates can't tell apart, or put in another order."""

from collections.abc import Sequence

from evalkit.analysis.rating_words import mean_words
from evalkit.comparison.ranking.advice import lead_proviso
from evalkit.comparison.ranking.standings import RankedRun, mean_of
from evalkit.wording import listing

_RUNS_NAMED = 3


def rated_first(lines: Sequence[RankedRun]) -> RankedRun | None:
    """Of the runs that tie for the lead, one that is clearly rated above all the others."""
    tied = [line for line in lines if line is lines[0] or line["label"] in lines[0]["tied_with"]]
    best = max(tied, key=mean_of)
    return best if len(tied) > 1 and all(line is best or _is_above(best, line) for line in tied) else None


def rating_advice(lines: Sequence[RankedRun]) -> list[str]:
    """A sentence for each run that is clearly rated above another which it does not clearly beat on passes."""
    sentences = []
    for line in sorted(lines, key=mean_of, reverse=True):
        below = [other for other in lines if _is_above(line, other)]
        tied = [other for other in below if other["label"] in line["tied_with"]]
        ahead = [other for other in below if other not in tied and (other["rank"] or 0) < (line["rank"] or 0)]
        if tied:
            sentences.append(
                f"Pass rates don't separate them, but {_named([line])} is rated clearly higher than {_named(tied)}"
                f"{lead_proviso(line, tied)}."
            )
        if ahead:
            sentences.append(
                f"It passes less often, but {_named([line])} is rated clearly higher than {_named(ahead)}"
                f"{lead_proviso(line, ahead)}."
            )
    return sentences[:_RUNS_NAMED]


def _is_above(line: RankedRun, other: RankedRun) -> bool:
    return other["position"] in line["rated_above"]


def _named(lines: Sequence[RankedRun]) -> str:
    return listing((f"{line['label']} ({mean_words(line['score']['rating'])})" for line in lines), limit=_RUNS_NAMED)
