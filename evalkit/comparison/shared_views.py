"""The comparison and the ranking, drawn again from exports."""

from evalkit.analysis.pairing import side_of
from evalkit.comparison.ranking.state import RankingState
from evalkit.comparison.state import ComparisonState
from evalkit.schema import RankingOptions
from evalkit.ui.registry import SharedView, ViewSource
from evalkit.ui.render import MimeBundle


def _comparison(source: ViewSource[object]) -> MimeBundle:
    return ComparisonState(*map(side_of, source.runs)).output()


def _ranking(source: ViewSource[RankingOptions]) -> MimeBundle:
    sides = list(map(side_of, source.runs))
    return RankingState(sides, source.options.get("weights"), polls=source.options.get("panels") or []).output()


VIEWS = [SharedView("comparison", _comparison), SharedView("ranking", _ranking)]
