"""Print the figures on ratings in docs/statistics.md: python -m tests.benchmarks.simulate_ratings [studies].

The last table needs the public data that EVALKIT_REFERENCE_DATA points to.
"""

import os
import sys
from pathlib import Path

import numpy as np

from evalkit.stats.means import mean_rating, rating_gap
from evalkit.stats.rating_agreement import rank_correlation, weighted_kappa
from tests.support.lumpy_ratings import CASES, SHAPES, coverage, coverage_with_repeats, gaps, many_shapes
from tests.support.summeval import ASPECTS, expert_and_judge

RANDOM_SHAPES = 1_000
SAMPLES = 300


def simulated(studies):
    print("| Ratings | Coverage, 1 attempt | 3 attempts | Gap covered | Falsely called higher | On different cases |")
    print("|---|---|---|---|---|---|")
    for name, shape in SHAPES.items():
        cells = [
            coverage(shape, studies),
            coverage_with_repeats(shape, studies),
            gaps(shape, SHAPES["Nearly all fives"], studies)[0],
            gaps(shape, shape, studies)[1],
            gaps(shape, shape, studies, paired=False)[1],
        ]
        print(f"| {name} | {' | '.join(f'{cell:.1%}' for cell in cells)} |", flush=True)
    found = [(coverage(shape, studies), shape.round(2).tolist()) for shape in many_shapes(RANDOM_SHAPES)]
    mean, (worst, shape) = np.mean([covered for covered, _ in found]), min(found)
    print(f"\nOver {len(found):,} shapes, coverage is {mean:.1%} on average and {worst:.1%} at worst, for {shape}.")


def figures(pairs):
    """Each with its `low` and `high`; None where it is undefined."""
    experts, judge = ([[pair[side]] for pair in pairs] for side in (0, 1))
    agreement = (measure(pairs, (1, 5), len(pairs)) for measure in (weighted_kappa, rank_correlation))
    return [mean_rating(experts, 1, 5), *agreement, rating_gap(experts, judge, 1, 5)]


def on_real_ratings(folder):
    print("\n| Aspect | Experts' mean | Weighted kappa | Rank correlation | Bias |\n|---|---|---|---|---|")
    generator = np.random.default_rng(0)
    for aspect in ASPECTS:
        pairs = expert_and_judge(folder, aspect)
        *estimates, bias = figures(pairs)
        truths = [*(estimate.value for estimate in estimates), bias.difference]
        draws = (generator.choice(len(pairs), CASES, replace=False) for _ in range(SAMPLES))
        samples = zip(*(figures([pairs[at] for at in draw]) for draw in draws), strict=True)
        cells = [
            f"{truth:.2f} ({np.mean([one.low <= truth <= one.high for one in found if one]):.0%})"
            for truth, found in zip(truths, samples, strict=True)
        ]
        print(f"| {aspect.capitalize()} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    simulated(int(sys.argv[1]) if len(sys.argv) > 1 else 4_000)
    if reference := os.environ.get("EVALKIT_REFERENCE_DATA"):
        on_real_ratings(Path(reference))
