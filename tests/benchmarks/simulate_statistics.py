"""Print the simulation table in docs/statistics.md: python -m tests.benchmarks.simulate_statistics [studies]."""

import sys

from tests.support.simulation import LIKENESS, RATES, comparisons, coverage


def main(studies):
    print("| True rate | Coverage, 1 attempt | 5 attempts | False winners, 1 attempt | 5 attempts | 1 against 5 |")
    print("|---|---|---|---|---|---|")
    for rate in RATES:
        cells = [
            coverage(rate, 1, 0.0, studies),
            min(coverage(rate, 5, likeness, studies) for likeness in LIKENESS),
            comparisons(rate, rate, 1, 1, 0.0, studies)[1],
            max(comparisons(rate, rate, 5, 5, likeness, studies)[1] for likeness in LIKENESS),
            max(comparisons(rate, rate, 1, 5, likeness, studies)[1] for likeness in LIKENESS),
        ]
        print(f"| {rate:.0%} | {' | '.join(f'{cell:.1%}' for cell in cells)} |", flush=True)
    print("\n| True rates | Gap covered, 1 attempt | 5 attempts | Winner found, 1 attempt | 5 attempts |")
    print("|---|---|---|---|---|")
    for a, b in [(0.7, 0.8), (0.6, 0.8), (0.5, 0.8), (0.4, 0.9), (0.05, 0.95)]:
        once, repeated = comparisons(a, b, 1, 1, 0.5, studies), comparisons(a, b, 5, 5, 0.5, studies)
        print(f"| {a:.0%} and {b:.0%} | {once[0]:.1%} | {repeated[0]:.1%} | {once[1]:.0%} | {repeated[1]:.0%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 4_000)
