"""Print the table on monthly totals in docs/statistics.md: python -m tests.benchmarks.simulate_costs"""

from itertools import product

from tests.support.costly_cases import MIXES, coverage

SIZES, FAILING, STUDIES = (20, 60), ((0.05, 0.05), (0.1, 0.3), (0.4, 0.5)), 1000


def worst(mix, *, with_dearest):
    found = [coverage(mix, *setting, STUDIES, with_dearest=with_dearest) for setting in product(SIZES, FAILING)]
    return [f"{min(shares):.0%}" for shares in zip(*found, strict=True)]


def main():
    print("| A failure costs | Total | Saving | Total, with a dearest case | Saving, likewise |\n" + "|---" * 5 + "|")
    for name, mix in MIXES.items():
        print(f"| {' | '.join([name, *worst(mix, with_dearest=False), *worst(mix, with_dearest=True)])} |")


if __name__ == "__main__":
    main()
