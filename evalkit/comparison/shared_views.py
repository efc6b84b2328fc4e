"""The comparison and the ranking, drawn again from exports."""

from evalkit.analysis.pairing import side_of
from evalkit.comparison.ranking.state import RankingState
from evalkit.comparison.ranking.tuning import split_evidence
from evalkit.comparison.state import ComparisonState
from evalkit.comparison.tiebreak.state import from_exports
from evalkit.schema import RankingOptions, TiebreakOptions
from evalkit.ui.registry import SharedView, ViewSource
from evalkit.ui.render import MimeBundle


def _comparison(source: ViewSource[object]) -> MimeBundle:
    return ComparisonState(*map(side_of, source.runs)).output()


def _ranking(source: ViewSource[RankingOptions]) -> MimeBundle:
    options = source.options
    sides, tuning = split_evidence(list(map(side_of, source.runs)), options.get("tuning"))
    polls, failed = options.get("panels") or [], options.get("failed") or []
    weights, stakes = options.get("weights"), options.get("stakes")
    return RankingState(sides, weights, polls=polls, failed=failed, tuning=tuning, stakes=stakes).output()


def _tiebreak(source: ViewSource[TiebreakOptions]) -> MimeBundle:
    return from_exports(list(map(side_of, source.runs)), source.options).output()


VIEWS = [SharedView("tiebreak", _tiebreak), SharedView("comparison", _comparison), SharedView("ranking", _ranking)]
