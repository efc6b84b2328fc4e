"""The boxes for a criterion, and what to say when one is filled in wrongly."""

from evalkit.errors import EvalkitError
from evalkit.types import Json, as_text
from evalkit.ui.fields import Field
from evalkit.workload.criteria import DEFAULT_PERCENTILE, criterion_from_settings

_SHARE, _AMOUNT = "a number from 0 to 100", "a number from 0 up"
LIMITS = {
    "Enough cases pass": Field("min_pass_rate", "At least this % pass", "percent", wants=_SHARE),
    "Ratings are high enough": Field("min_rating", "The mean rating is at least", "number"),
    "Certain cases pass": Field("must_pass", "Their ids, one to a line", "list", wants="the ids of some cases"),
    "Few cases fail": Field("max_failures", "At most this many fail", "number", wants="a whole number from 0 up"),
    "Failures cost little": Field("max_failure_cost", "Their cost adds up to at most", "money", wants=_AMOUNT),
    "A pass is cheap": Field("max_cost_per_pass", "At most this many $ a pass", "money", wants=_AMOUNT),
    "Replies are quick": Field("max_latency_s", "Within this many seconds", "number", wants=_AMOUNT),
    "Few calls end in an error": Field("max_error_rate", "At most this % of calls", "percent", wants=_SHARE),
}
VOLUME = Field("volume", "Cases a month", "count", placeholder="such as 20,000", as_typed=False)
FAILURE_COST = Field("failure_cost", "A failure costs ($)", "money", placeholder="25, or a column", as_typed=False)
WHY_STAKES = (
    "To choose by cost, say how many real cases come a month, and what each reply that does not pass costs you. "
    "The run whose calls and failures together cost least is then recommended."
)
COLUMN = Field("column", "Column with each case's cost", "choice")
PERCENTILE = Field(
    "percentile", "For this % of calls", "number", placeholder=str(DEFAULT_PERCENTILE), wants="a number from 1 to 100"
)


def fault_in(criterion: Json) -> str | None:
    """Each box is tried by itself. None leaves what only a hand-written file can get wrong to the usual message."""
    limits = [field for field in LIMITS.values() if field.key in criterion]
    if len(limits) != 1:
        return None
    [limit] = limits
    if criterion[limit.key] is None:
        return f"Fill in “{limit.label}”."
    has_column = limit.key == "max_failure_cost"
    alone = {limit.key: criterion[limit.key]} | ({COLUMN.key: "any"} if has_column else {})
    if _is_refused(alone):
        return f"“{limit.label}” must be {limit.wants}."
    if has_column and not as_text(criterion.get(COLUMN.key)):
        return f"Choose the “{COLUMN.label}”."
    if limit.key == "max_latency_s" and _is_refused(alone | {PERCENTILE.key: criterion.get(PERCENTILE.key)}):
        return f"“{PERCENTILE.label}” must be {PERCENTILE.wants}."
    return None


def _is_refused(criterion: Json) -> bool:
    try:
        criterion_from_settings(criterion)
    except EvalkitError:
        return True
    return False
