"""Print the tables on few grades in docs/statistics.md: python -m tests.benchmarks.few_grades [studies].

The real data need EVALKIT_REFERENCE_DATA, and the peer's column needs `pip install ppi-python`.
"""

import os
import sys
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

from evalkit.stats import corrected_rate, paired
from evalkit.stats.disagreements import Settled, gap_over_all, leader
from tests.support.few_grades import JUDGES, TRUE_RATES, corrected_coverage, false_winners, gap_coverage


def simulated(studies):
    print("| Judge | 30 replies | 200 replies | 200, drawn by verdict |\n|---|---|---|---|")
    for judge in JUDGES:
        draws = ((30, False), (200, False), (200, True))
        found = ([corrected_coverage(r, judge, n, studies, balanced=by) for r in TRUE_RATES] for n, by in draws)
        print(f"| {judge} | {' | '.join(f'{fmean(held):.0%} ({min(held):.1%})' for held in found)} |", flush=True)
    print("False winners:", [f"{false_winners(both_wrong, 20 * studies):.1%}" for both_wrong in (0, 0.25, 0.5)])
    shapes = [(differ, *right) for differ in (0.1, 0.3, 0.6) for right in ((0.5, 0.5), (0.6, 0.2), (0.9, 0.05))]
    print(f"Gap covered, at worst: {min(gap_coverage(*s, n, studies) for s in shapes for n in (100, 500)):.1%}")


def peer_interval(said, truth, graded):
    from ppi_py import ppi_mean_ci

    rest = np.delete(said, graded)
    low, high = ppi_mean_ci(*(part.astype(float) for part in (truth[graded], said[graded], rest)), alpha=0.05)
    return low.item(), high.item()


def summeval(folder, studies):
    print("\n| Aspect | Experts | gpt-4o | Corrected, mean | Covered | Width | ppi-python covered | Width |")
    generator = np.random.default_rng(0)
    for aspect, table in pd.read_csv(folder / "summeval" / "ratings.csv").groupby("aspect"):
        truth, said = (table.filter(like="expert").mean(axis=1) >= 4).to_numpy(), (table["gpt-4o"] >= 4).to_numpy()
        draws = [generator.choice(len(table), 20, replace=False) for _ in range(studies)]
        ours = [corrected_rate(said, np.where(np.isin(range(len(table)), draw), truth, None)) for draw in draws]
        methods = [[(one.low, one.high) for one in ours]]
        methods += [[peer_interval(said, truth, draw) for draw in draws]] if find_spec("ppi_py") else []
        cells = [truth.mean(), said.mean(), fmean(one.value for one in ours)]
        for ends in methods:
            cells += [fmean(low <= truth.mean() <= high for low, high in ends), fmean(high - low for low, high in ends)]
        print(f"| {aspect} | {' | '.join(f'{cell:.0%}' for cell in cells)} |", flush=True)


def mmlu_pro(folder, studies):
    print("\n| Pair | Gap | Found by 20 random labels | By 20 disagreements | Gap covered |")
    table, generator = pd.read_csv(folder / "mmlu-pro" / "answers.csv"), np.random.default_rng(0)
    for names in combinations(table.columns[3:], 2):
        b, a = ((table[name] == table["answer"]).to_numpy() for name in names)
        differing, truth = np.flatnonzero(table[names[0]] != table[names[1]]), b.mean() - a.mean()
        at_random = (generator.choice(len(table), 20, replace=False) for _ in range(studies))
        plain = fmean((gap := paired(a[at], b[at])).p_value < 0.05 and gap.difference > 0 for at in at_random)
        draws = (generator.choice(differing, 20, replace=False) for _ in range(studies))
        settled = [[Settled(bool(a[at]), bool(b[at])) for at in draw] for draw in draws]
        gaps = [gap_over_all(cases, len(differing), len(table)) for cases in settled]
        found, held = fmean(leader(cases, 1) == 1 for cases in settled), fmean(g.low <= truth <= g.high for g in gaps)
        print(f"| {' and '.join(names)} | {100 * truth:.1f} points | {plain:.0%} | {found:.0%} | {held:.0%} |")


if __name__ == "__main__":
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000
    if reference := os.environ.get("EVALKIT_REFERENCE_DATA"):
        summeval(Path(reference), size)
        mmlu_pro(Path(reference), size)
    simulated(size)
