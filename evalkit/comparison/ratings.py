"""Two runs' ratings side by side, and what they add to a verdict on pass rates."""

from collections.abc import Sequence
from typing import Literal

from evalkit.analysis.pairing import Shared, Side, rows_of
from evalkit.analysis.rating_gaps import paired_contrast
from evalkit.analysis.rating_words import signed_gap
from evalkit.analysis.ratings import rating_of
from evalkit.comparison.breakdown import cut_shared
from evalkit.comparison.figures import GapFigures, Standing, gap_figures, p_text
from evalkit.schema import RatingFigures
from evalkit.stats.differences import direction
from evalkit.stats.significance import holm
from evalkit.wording import count, mean_text


class SliceRatingGap(GapFigures):
    column: str
    slice: str
    real: int
    """1 or -1 where it stands out after Holm's correction over all the slices, else 0."""
    sides: list[RatingFigures | None]


class RatingGap(GapFigures):
    winner: Literal["a", "b"] | None
    """The run that is clearly rated higher."""
    rests_on_missing: bool
    """The gap is more than chance, but not once the cases with a missing rating are left out."""
    slices: list[SliceRatingGap]


def rating_gap_of(sides: Sequence[Side], shared: Sequence[Shared]) -> RatingGap | None:
    contrast = paired_contrast(shared, 0, 1)
    if contrast is None:
        return None
    higher = contrast.higher()
    return {
        **gap_figures(contrast.gap),
        "winner": None if not higher else "b" if higher > 0 else "a",
        "rests_on_missing": bool(direction(contrast.gap)) and not higher,
        "slices": _by_slice(sides, shared),
    }


def scale_notes(sides: Sequence[Side]) -> list[str]:
    scales = dict.fromkeys(str(side.stored.scale or "none") for side in sides)
    if len(scales) < 2:
        return []
    return [f"The runs have different scales ({'; '.join(scales)}). Ratings are compared only on the same one."]


def rating_verdict(gap: RatingGap, standings: Sequence[Standing], pass_winner: Literal["a", "b"] | None) -> str:
    """Told from the side that is rated higher, or else from the second run's."""
    sign = -1 if gap["winner"] == "a" else 1
    other, subject = standings[::sign]
    low, high = sorted([sign * gap["low"], sign * gap["high"]])
    figures = (
        f"{subject['label']} has a mean rating of {_mean(subject)} against {_mean(other)}, a gap of "
        f"{signed_gap(sign * gap['difference'])} (likely range {signed_gap(low)} to {signed_gap(high)}, "
        f"{p_text(gap['p_value'])})."
    )
    if gap["rests_on_missing"]:
        return f"The ratings differ only if those that are missing count as the lowest: {figures}"
    if gap["winner"] is None:
        return f"The ratings do not clearly differ: {figures}"
    if pass_winner is None:
        return f"The ratings clearly differ: {figures}"
    return f"The ratings {'agree' if gap['winner'] == pass_winner else 'point the other way'}: {figures}"


def _mean(standing: Standing) -> str:
    rating = standing["score"]["rating"]
    missing = f" ({count(rating['missing'], 'missing rating')} counted as {rating['lowest']})"
    return mean_text(rating["value"]) + (missing if rating["missing"] else "")


def _by_slice(sides: Sequence[Side], shared: Sequence[Shared]) -> list[SliceRatingGap]:
    slices = cut_shared(sides, shared)
    found = {name: contrast for name, cases in slices.items() if (contrast := paired_contrast(cases, 0, 1))}
    corrected = holm([contrast.gap.p_value for contrast in found.values()])
    return [
        {
            "column": column,
            "slice": value,
            **gap_figures(contrast.gap),
            "p_value": p_value,
            "real": contrast.higher(p_value),
            "sides": [rating_of(rows_of(slices[column, value], side)) for side in (0, 1)],
        }
        for ((column, value), contrast), p_value in zip(found.items(), corrected, strict=True)
    ]
