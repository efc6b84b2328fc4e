"""Seeded studies of the corrected rate and the tiebreak, with a known truth."""

from functools import cache

import numpy as np

from evalkit.stats.corrected import Strata, Stratum, corrected
from evalkit.stats.disagreements import Settled, gap_over_all, leader

TRUE_RATES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
# The chances that a judge passes a good reply, and a bad one.
JUDGES = {
    "excellent": (0.98, 0.02),
    "good": (0.9, 0.1),
    "fair": (0.75, 0.25),
    "harsh": (0.55, 0.05),
    "lenient": (0.99, 0.6),
    "passes everything": (1.0, 1.0),
    "useless": (0.5, 0.5),
}
_corrected = cache(corrected.__wrapped__)


def corrected_coverage(rate, judge, replies, studies, *, balanced=False, grades=20):
    """The share of intervals that hold the rate at which people would pass replies like these."""
    generator = np.random.default_rng([3, round(rate * 100), list(JUDGES).index(judge), replies])
    held = 0
    for _ in range(studies):
        good = generator.random(replies) < rate
        said = generator.random(replies) < np.where(good, *JUDGES[judge])
        turn = np.where(said, said.cumsum(), (~said).cumsum())
        graded = np.isin(
            np.arange(replies), (np.argsort(turn, kind="stable") if balanced else np.arange(replies))[:grades]
        )
        parts = [
            Stratum(int(part.sum()), int((part & graded & good).sum()), int((part & graded & ~good).sum()))
            for part in (said, ~said)
            if part.any()
        ]
        estimate = _corrected(Strata(tuple(parts)))
        held += estimate.low <= rate <= estimate.high
    return held / studies


@cache
def _leader(wins, losses, batch):
    return leader([Settled(False, True)] * wins + [Settled(True, False)] * losses, batch)


def false_winners(both_wrong, studies, batches=10):
    """Two equal models, and someone who settles twenty more cases until a winner shows."""
    generator = np.random.default_rng([4, round(both_wrong * 100)])
    either = (1 - both_wrong) / 2
    counts = generator.multinomial(20, [either, either, both_wrong], (studies, batches)).cumsum(axis=1).tolist()
    named = (any(_leader(wins, losses, n) for n, (wins, losses, _) in enumerate(study, 1)) for study in counts)
    return sum(named) / studies


def gap_coverage(differ, b_right, a_right, cases, studies):
    """`b_right` and `a_right` are shares of the cases on which the two differ."""
    generator = np.random.default_rng([5, round(differ * 100), round(b_right * 100), cases])
    kinds, held = [Settled(False, True), Settled(True, False), Settled(False, False)], 0
    for differing in generator.binomial(cases, differ, studies).tolist():
        drawn = generator.choice(3, min(20, differing), p=[b_right, a_right, max(0, 1 - a_right - b_right)])
        gap = gap_over_all([kinds[kind] for kind in drawn], differing, cases)
        held += gap.low <= differ * (b_right - a_right) <= gap.high
    return held / studies
