"""People's ratings: checked when given, and read by the scale and pass mark of whichever run they are counted in."""

import re
from collections.abc import Mapping
from typing import Literal

from evalkit.errors import EvalkitError
from evalkit.scale import Scale, as_number
from evalkit.schema import ReviewChanges, ReviewLine
from evalkit.wording import clip

RATED: Mapping[Literal["passed", "blind"], Literal["rating", "blind_rating"]] = {
    "passed": "rating",
    "blind": "blind_rating",
}
"""Each kind of grade, with the rating that may stand beside it."""
_TYPED = re.compile(r"(-?(?:\d+(?:\.\d+|,\d\d?)?|\.\d+))(?: ?(?:/|out of) ?(\d+))?")


def rated(given: object, scale: Scale | None) -> ReviewChanges:
    """A rating with the grade that follows from it."""
    if scale is None:
        raise EvalkitError(
            "This run has no scale, so a reply can only pass or fail. "
            "To rate replies, run the workload with one, as in ek.Workload(…, scale=(1, 5), pass_at=4)."
        )
    rating = as_number(given)
    if rating is None or not scale.holds(rating):
        raise EvalkitError(f"A rating must be a number from {scale}, not {clip(repr(given), 40)}. Nothing was saved.")
    return {"passed": scale.passes(rating), "rating": rating}


def typed_rating(text: str, scale: Scale) -> float | None:
    """As people write one: `4`, `3,5` or `4/5`. None if it is no rating on this scale."""
    found = _TYPED.fullmatch(text.strip().replace("−", "-"))
    rating = as_number(float(found[1].replace(",", "."))) if found else None
    return (
        rating if found and rating is not None and scale.holds(rating) and found[2] in (None, str(scale.high)) else None
    )


def as_blind(changes: ReviewChanges) -> ReviewChanges:
    """The same changes, from someone who has not seen the grader's."""
    blind = changes.copy()
    if "passed" in blind:
        blind["blind"] = blind.pop("passed")
    if "rating" in blind:
        blind["blind_rating"] = blind.pop("rating")
    return blind


def on_scale(line: ReviewLine, scale: Scale | None) -> ReviewLine:
    """A rating follows a pass mark that has moved. On another scale it means nothing, and only its grade stands."""
    if "rating" not in line and "blind_rating" not in line:
        return line
    line = line.copy()
    for grade, name in RATED.items():
        rating = line.get(name)
        if (
            grade in line
            and rating is not None
            and scale
            and line.get("scale") == list(scale.ends)
            and scale.holds(rating)
        ):
            line[grade] = scale.passes(rating)
        else:
            line.pop(name, None)
    return line
