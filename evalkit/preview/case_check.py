"""A set of cases before any run: its faults, its slices, and what its size can show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TypedDict

from evalkit.analysis.slices import slice_columns, slices_of
from evalkit.cases.caseset import CaseSet, describe_cases, is_holdout
from evalkit.cases.checks import all_findings
from evalkit.cases.duplicates import shown_in_prompt
from evalkit.cases.findings import CaseFinding, Level, whereabouts
from evalkit.cases.labels import commonest_answer
from evalkit.cases.privacy import masked
from evalkit.cases.selection import selection_warnings
from evalkit.graders.grading import graders_and_problems
from evalkit.graders.notices import notices
from evalkit.stats.rates import wilson
from evalkit.types import Case, as_text
from evalkit.wording import clip, count, listing, percent
from evalkit.workload.spec import WorkloadSpec, prompt_columns, prompt_warnings

THIN_SLICE = 5
"""Below this, even a slice that passes every case may have a true rate near a half."""
CANNOT_RUN = "cannot_grade"
_LOPSIDED = 0.7
_GROUPS_SHOWN = 6
_LEVELS = ("problem", "warning", "note")


class SliceSize(TypedDict):
    slice: str
    cases: int
    thin: bool


class Baseline(TypedDict):
    """What always giving the commonest answer would score."""

    answer: str
    passed: int
    value: float
    sentence: str


class Excerpt(TypedDict):
    where: str
    input: str | None
    value: str | None


class ReportedFinding(TypedDict):
    kind: str
    level: Level
    title: str
    advice: str
    where: str
    case_ids: list[str]
    examples: list[list[Excerpt]]


class CheckSummary(TypedDict):
    name: str
    version: str
    count: int
    held_out: int
    findings: list[ReportedFinding]
    coverage: dict[str, list[SliceSize]]
    baseline: Baseline | None
    size: list[str]


def check_summary(
    cases: CaseSet, workload: WorkloadSpec | None = None, also: Sequence[CaseFinding] = ()
) -> CheckSummary:
    """`also` is what was found elsewhere, as in the workload's file."""
    ordinary = [case for case in cases if not is_holdout(case)]
    reads = prompt_columns(workload.prompt, workload.system, cases) if workload else []
    coverage = {column: _slice_sizes(ordinary, column) for column in slice_columns(ordinary)}
    coverage = {column: lines for column, lines in coverage.items() if lines}
    baseline = _baseline(ordinary)
    findings = [
        *also,
        *(_workload_findings(cases, workload, reads) if workload else ()),
        *notices(workload.graders if workload else (), ordinary),
        *all_findings(cases, reads=reads),
        *_balance_findings(cases, coverage, baseline),
    ]
    findings.sort(key=lambda finding: _LEVELS.index(finding.level))
    return {
        "name": cases.origin.source or cases.origin.name,
        "version": cases.version,
        "count": len(ordinary),
        "held_out": len(cases) - len(ordinary),
        "findings": [_reported(cases, finding) for finding in findings],
        "coverage": coverage,
        "baseline": baseline,
        "size": _size_sentences(ordinary),
    }


def _workload_findings(cases: CaseSet, workload: WorkloadSpec, reads: Sequence[str]) -> Iterator[CaseFinding]:
    ordinary, private = ([case for case in cases if is_holdout(case) == side] for side in (False, True))
    for problem in graders_and_problems(workload.graders, ordinary, cases.whole)[1]:
        yield CaseFinding(CANNOT_RUN, "problem", "A run would be refused", masked(problem))
    if private and graders_and_problems(workload.graders, private, cases.whole)[1]:
        advice = "The graders can't grade some of them. Running them with holdout=True says which, before any call."
        yield CaseFinding("cannot_grade_holdout", "problem", "A run of the held-out cases would be refused", advice)
    for warning in prompt_warnings(workload):
        yield CaseFinding("prompt", "warning", "The prompt may not be what you meant", warning)
    yield from shown_in_prompt(cases, workload.examples, f"{workload.system or ''}\n{workload.prompt}", reads)


def _slice_sizes(cases: Sequence[Case], column: str) -> list[SliceSize]:
    """Nothing for a column of amounts, whose ranges are cut to hold the same number each."""
    slices = slices_of(cases, column)
    single = (case for case in cases if not isinstance(case.get(column), list | None))
    if any(as_text(case.get(column)).strip() not in slices[case.id] for case in single):
        return []
    sizes = Counter(name for names in slices.values() for name in names)
    return [{"slice": masked(name), "cases": size, "thin": size < THIN_SLICE} for name, size in sizes.most_common()]


def _baseline(cases: Sequence[Case]) -> Baseline | None:
    if (commonest := commonest_answer(cases)) is None:
        return None
    answer, passed = masked(commonest[0]), commonest[1]
    sentence = (
        f"Always giving the commonest answer, '{clip(answer, 40)}', would pass {passed:,} of {len(cases):,} "
        f"({percent(passed / len(cases))}). A model has to beat that."
    )
    return {"answer": answer, "passed": passed, "value": passed / len(cases), "sentence": sentence}


def _balance_findings(
    cases: CaseSet, coverage: Mapping[str, list[SliceSize]], baseline: Baseline | None
) -> Iterator[CaseFinding]:
    if not cases:
        yield CaseFinding("empty", "problem", "There are no cases", "Add some with cases.edit().")
    if baseline and baseline["value"] >= _LOPSIDED and baseline["passed"] > 2:
        title = f"One answer is right for {percent(baseline['value'])} of the cases"
        yield CaseFinding("lopsided", "warning", title, "A high score would say little. Add cases with other answers.")
    for warning in selection_warnings(describe_cases(cases)):
        yield CaseFinding("selection", "note", "These cases may not be typical of their source", warning)
    thin = [
        f"{column} '{line['slice']}' ({line['cases']})"
        for column, lines in coverage.items()
        for line in lines
        if line["thin"]
    ]
    if thin:
        title = f"{count(len(thin), 'slice is', 'slices are')} too thin to read"
        advice = f"Fewer than {THIN_SLICE} cases give examples, not a rate: {listing(thin, limit=6)}."
        yield CaseFinding("thin_slice", "note", title, advice)


def _size_sentences(cases: Sequence[Case]) -> list[str]:
    if not cases:
        return []
    groups = (case.in_role("group") for case in cases)
    size = len({(case.id,) if group is None else as_text(group) for case, group in zip(cases, groups, strict=True)})
    related = "" if size == len(cases) else f" in {count(size, 'group')}"
    typical, perfect = wilson(0.8, size), wilson(1, size)
    sentences = [
        f"With {count(len(cases), 'case')}{related}, a score of 80% means {percent(typical.low)} to "
        f"{percent(typical.high)} on cases like these, and a perfect score still allows for a true rate of "
        f"{percent(perfect.low)}.",
        # A fault of rate p escapes n cases with chance (1 - p) ** n.
        f"A fault that affects {percent(1 - 0.05 ** (1 / size))} of real cases has a 95% chance of showing up "
        "at least once; a rarer one may well be missed.",
    ]
    # Six cases gained and none lost is the smallest gap that passes an exact two-sided test at 5%.
    if size < 6:
        return [*sentences, "It can't show that one model is better than another: that takes at least 6 cases."]
    points = f"{600 / size:.2g}" if size > 6 else "100"
    return [
        *sentences,
        f"Two models must differ by at least 6 cases ({points} points), and usually more, to name a winner.",
    ]


def _reported(cases: CaseSet, finding: CaseFinding) -> ReportedFinding:
    return {
        "kind": finding.kind,
        "level": finding.level,
        "title": masked(finding.title),
        "advice": finding.advice,
        "where": whereabouts(cases, finding.cases),
        "case_ids": [case.id for case in finding.cases],
        "examples": [
            [_excerpt(cases, case, finding.column) for case in group[:4]] for group in finding.groups[:_GROUPS_SHOWN]
        ],
    }


def _excerpt(cases: CaseSet, case: Case, column: str) -> Excerpt:
    private = is_holdout(case)
    return {
        "where": whereabouts(cases, [case]),
        "input": None if private else clip(masked(case.input_text), 110),
        "value": None if private else clip(masked(as_text(case.get(column))), 40),
    }
