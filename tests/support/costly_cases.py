"""Simulated studies in which failures cost different amounts."""

import random
from statistics import fmean

from evalkit.stats.losses import Exposure, loss_gap, mean_loss

MIXES = {
    "$10, $20 or $40": {10: 1, 20: 1, 40: 1},
    "$4 or $25, and 1 in 10 at $1,200": {4: 6, 25: 3, 1200: 1},
    "$10, and 1 in 20 at $1,200": {10: 19, 1200: 1},
}


def coverage(mix, cases, failing, studies, *, with_dearest):
    """How often the ranges of the second model's total, and of the saving, hold the truth."""
    chance, mean = random.Random(1), fmean(mix, weights=mix.values())
    totals, savings = [], []
    while len(totals) < studies:
        stakes = chance.choices(list(mix), list(mix.values()), k=cases)
        if with_dearest and max(mix) not in stakes:
            continue
        a, b = ([Exposure(1, stake, stake * (chance.random() < rate)) for stake in stakes] for rate in failing)
        total, saving = mean_loss(b), loss_gap(a, b)
        totals.append(total.low <= mean * failing[1] <= total.high)
        savings.append(saving.low <= mean * (failing[1] - failing[0]) <= saving.high)
    return fmean(totals), fmean(savings)
