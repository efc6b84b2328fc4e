"""A mean rating and its spread, in words and in a table's cell."""

from math import ceil

from evalkit.schema import RatingFigures
from evalkit.wording import count, mean_text

_BARS = "·▁▂▃▄▅▆▇"


def rating_headline(rating: RatingFigures) -> str:
    """`Mean rating 4.15 on a scale of 1 to 5`, never without the ratings that are missing."""
    if rating["value"] is None:
        return "No mean rating yet" if any(rating["spread"].values()) else "No reply has a rating"
    text = f"Mean rating {mean_text(rating['value'])} on a scale of {rating['lowest']} to {rating['highest']}"
    missing = f", with {count(rating['missing'], 'missing rating')} counted as {rating['lowest']}"
    return text + missing if rating["missing"] else text


def rating_range(rating: RatingFigures) -> str:
    return "" if rating["value"] is None else f"{mean_text(rating['low'])} to {mean_text(rating['high'])}"


def rating_sentences(rating: RatingFigures | None) -> list[str]:
    """The mean, its interval and the spread. Nothing without a scale."""
    if rating is None:
        return []
    expect = "" if rating["value"] is None else f"; expect {rating_range(rating)}"
    spread = f" Spread: {spread_text(rating)}." if any(rating["spread"].values()) else ""
    return [f"{rating_headline(rating)}{expect}.{spread}"]


def rating_cell(rating: RatingFigures | None) -> str:
    """`4.15 (3.70 to 4.45), 2 missing`."""
    if rating is None or rating["value"] is None:
        return ""
    missing = f", {rating['missing']:,} missing" if rating["missing"] else ""
    return f"{mean_text(rating['value'])} ({rating_range(rating)}){missing}"


def mean_words(rating: RatingFigures) -> str:
    """`mean 4.15, likely 3.70 to 4.45`, for the middle of a sentence."""
    missing = f", with {rating['missing']:,} missing" if rating["missing"] else ""
    return f"mean {mean_text(rating['value'])}, likely {rating_range(rating)}{missing}"


def spread_text(rating: RatingFigures) -> str:
    """`2 rated 3, 8 rated 4, 9 rated 5, 1 missing`."""
    counts = [f"{number:,} rated {level}" for level, number in rating["spread"].items() if number]
    return ", ".join([*counts, f"{rating['missing']:,} missing"] if rating["missing"] else counts)


def spread_bars(rating: RatingFigures) -> str:
    """`··▂▇▇`: a bar for each level from the lowest up, which needs no stylesheet."""
    most = max(rating["spread"].values(), default=0) or 1
    return "".join(_BARS[ceil(number / most * (len(_BARS) - 1))] for number in rating["spread"].values())


def signed_gap(gap: float) -> str:
    """`+0.35`, `−1.00`."""
    size = mean_text(abs(gap))
    return size if not float(size) else f"{'+' if gap > 0 else '−'}{size}"
