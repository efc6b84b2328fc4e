"""From a grader's rating to a pass or a fail, by the workload's pass mark."""

from dataclasses import replace

from evalkit.graders.base import NoVerdict
from evalkit.scale import Scale
from evalkit.schema import CombinedGrade, is_decided
from evalkit.types import Grade


def marked(grade: Grade, scale: Scale | None) -> Grade:
    """A rated reply passes if it reaches the pass mark and its grader does not fail it for another reason."""
    if grade.rating is None:
        return grade
    if scale is None:
        raise NoVerdict(
            f"The grader gave the rating {grade.rating:g}, but the workload has no scale. "
            "Give it one, as in ek.Workload(…, scale=(1, 5), pass_at=4)."
        )
    if not scale.holds(grade.rating):
        raise NoVerdict(f"The grader's rating, {grade.rating:g}, is off the scale of {scale}.")
    reaches = scale.passes(grade.rating)
    if reaches and grade.passed is False:
        return replace(grade, reason=grade.reason or f"Rated {grade.rating:g}, but the grader failed it all the same.")
    reason = grade.reason or f"Rated {grade.rating:g}; {scale.pass_at:g} or more passes."
    return replace(grade, passed=reaches, reason=reason, score=None if grade.score == grade.passed else grade.score)


def rating_fault(grade: CombinedGrade, scale: Scale | None) -> str | None:
    """Why no grader could have given the ratings in a stored grade, if that is so."""
    for entry in filter(is_decided, grade.get("grades") or ()):
        if (rating := entry.get("rating")) is None:
            continue
        by_criterion = (entry.get("detail") or {}).get("ratings", {}).values()
        if scale is None or not scale.holds(rating):
            return f"the rating {rating:g} is on no scale that the record names."
        if entry["passed"] and not scale.passes(rating):
            return f"it passes with the rating {rating:g}, though the pass mark is {scale.pass_at:g}."
        if by_criterion and (
            rating not in by_criterion or any(other is None or other < rating for other in by_criterion)
        ):
            return f"the rating {rating:g} is not the lowest of those on its criteria."
    return None
