"""`review.agreement()`, `flicker()` and `try_rubrics()`: how far a judge can be relied on."""

from evalkit.review.agreement import AgreementView
from evalkit.review.flicker import FlickerView
from evalkit.review.tuning.view import TrialView


class Agreement(AgreementView):
    """How often two verdicts on the same reply were the same: `agreed` of `total`.

    `false_passes` and `false_fails` count the two ways to differ, taking the person (the first, of two) as right.
    `rate`, `false_pass_rate`, `false_fail_rate` and `kappa` each have a `value`, `low` and `high`. They are None
    where too few replies were graded, or there is nothing to count. After a balanced sample they are weighted to
    stand for the whole run.
    Where both gave ratings, so have `weighted_kappa`, `rank_correlation` and `bias`: how much higher the judge, or
    the second person, rates on average.
    """


class Flicker(FlickerView):
    """How often a judge changed its verdict on the same reply: `changed` of `total`, at a `rate`.

    `between_attempts` is how often its verdicts on two attempts at one case differed, which includes the model's own
    inconsistency. Each rate has a `value`, `low` and `high`, or is None where there is nothing to count.
    """


class TriedRubrics(TrialView):
    """How often the judge agreed with people's grades under each rubric, the run's own first."""
