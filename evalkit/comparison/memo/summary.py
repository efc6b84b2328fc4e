"""A decision on one page, as plain data. Each list has what matters most first, and the view shows as much as fits."""

from collections.abc import Sequence
from dataclasses import dataclass

from typing_extensions import TypedDict

from evalkit.analysis.criteria import MET, MISSED
from evalkit.analysis.pairing import rows_of
from evalkit.analysis.record_values import start_of
from evalkit.comparison.contests import Contest
from evalkit.comparison.costs.figures import CostLine, Costs, amounts_at_stake
from evalkit.comparison.figures import doubt_lines
from evalkit.comparison.memo.samples import Failure, Remark, Source, commonest_tags, remarks_on, sample_failures
from evalkit.comparison.ranking.advice import (
    WeakSlice,
    cheapest_of_the_tied,
    judge_names,
    slices_for_people,
    standing_out,
)
from evalkit.comparison.ranking.confirmation import Confirmation
from evalkit.comparison.ranking.standings import RankedRun
from evalkit.comparison.ranking.summary import RankingSummary, not_ranked, winning_line
from evalkit.comparison.ranking.table import RankingTable
from evalkit.schema import CriterionResult, Record
from evalkit.wording import clip, count, listing

_OBJECTIVE, _DOUBT, _SLICE = 260, 220, 50
_NOT_YET = "Don't rely on it yet, since it did not hold up on new cases."
_SURE, _UNSURE = "Fairly sure, if real cases are like these.", "Not sure yet."
_NO_BAR = "No criteria were set, so this page does not say what is good enough."


class MemoOption(TypedDict):
    label: str
    chosen: bool
    run: RankedRun
    cost: CostLine | None


class Memo(TypedDict):
    workload: str
    scope: str
    title: str
    objective: str | None
    action: list[str]
    sureness: list[str]
    forecast: list[str]
    """What to expect of the recommended run."""
    passing: str
    """What a pass is, where a judge or a rating decides it."""
    about: str | None
    """The label of the run whose criteria and slices are given: the recommended one, or else the leader."""
    criteria: list[CriterionResult]
    options: list[MemoOption]
    costs: Costs | None
    """None over several workloads."""
    slices: list[WeakSlice]
    failures: list[Failure]
    doubts: list[str]
    remarks: list[Remark]
    tags: dict[str, int]


@dataclass(frozen=True)
class PairFinding:
    """What a comparison says of two runs, which is more than a ranking does."""

    headline: str
    sentence: str
    notes: Sequence[str]


def memo_of(contests: Sequence[Contest], ranking: RankingSummary, finding: PairFinding | None = None) -> Memo:
    tables = ranking["tables"]
    table, several = tables[0], len(tables) > 1
    subject = winning_line(tables)
    ordered = [_in_order(each, subject or each["lines"][0]) for each in tables]
    sources = [
        _source(contest, each, line, several=several)
        for contest, each, lines in zip(contests, tables, ordered, strict=True)
        for line in (lines[:1] if several else lines)
    ]
    options = [
        _option(each, line, several=several)
        for each, lines in zip(tables, ordered, strict=True)
        for line in (lines[:1] if several else lines)
        if each["scored"]
    ]
    criteria = sorted(subject["criteria"] if subject else (), key=lambda criterion: criterion["status"] != MISSED)
    slices: list[WeakSlice] = [
        {**part, "column": clip(part["column"], _SLICE), "slice": clip(part["slice"], _SLICE)}
        for part in (standing_out(subject, slices_for_people(contests[0], subject, ())) if subject else ())
    ]
    doubts = [
        *not_ranked(ranking["failed"]),
        *(line for each, lines in zip(tables, ordered, strict=True) for line in _doubts(each, lines, several=several)),
        *(finding.notes if finding else (note for each in tables for note in each["notes"])),
    ]
    cases = count(sum(each["cases"] for each in tables), "case")
    records = [side.stored.record for contest in contests for side in contest.sides]
    day = max(map(start_of, records))[:10]
    return {
        "workload": clip(ranking["workload"]),
        "scope": f"{count(len(ranking['runs']), 'run')} on {cases}{f', {day}' if day else ''}",
        "title": finding.headline if finding and not table["grounds"] else ranking["headline"],
        "objective": _objective(contests),
        "action": _action(ranking, subject),
        "sureness": _sureness(ranking, finding),
        "forecast": table["grounds"]["facts"] if subject and table["grounds"] else [],
        "passing": _passing(records[subject["position"]]) if subject else "",
        "about": subject["label"] if subject else None,
        "criteria": criteria,
        "options": options,
        "costs": None if several or not table["scored"] else table["costs"],
        "slices": slices,
        "failures": sample_failures(sources),
        "doubts": [clip(doubt, _DOUBT) for doubt in doubts],
        "remarks": remarks_on(sources),
        "tags": commonest_tags(sources[0]) if subject else {},
    }


def _in_order(table: RankingTable, first: RankedRun) -> list[RankedRun]:
    """The memo's subject, then those that miss no criterion: by total cost if that decides, else by rank."""
    by_cost = [line["position"] for line in table["costs"]["lines"]] if table["costs"]["decides"] else []
    return sorted(
        table["lines"],
        key=lambda line: (
            line is not first,
            line["status"] == MISSED or not line["rank"],
            by_cost.index(line["position"]) if line["position"] in by_cost else len(by_cost),
        ),
    )


def _named(table: RankingTable, line: RankedRun, *, several: bool) -> str:
    return f"{line['label']}, best on {table['workload']}" if several else line["label"]


def _option(table: RankingTable, line: RankedRun, *, several: bool) -> MemoOption:
    return {
        "label": _named(table, line, several=several),
        "chosen": not several and table["grounds"] is not None and line["position"] == table["recommended"],
        "run": line,
        "cost": next((cost for cost in table["costs"]["lines"] if cost["position"] == line["position"]), None),
    }


def _source(contest: Contest, table: RankingTable, line: RankedRun, *, several: bool) -> Source:
    column, side = table["costs"]["column"], line["position"]
    amounts = amounts_at_stake(contest.shared, column) if column else None
    stakes = (amounts[case.case.id] for case in contest.shared for _ in case.rows[side]) if amounts else ()
    return Source(_named(table, line, several=several), rows_of(contest.shared, side), dict(enumerate(stakes)))


def _doubts(table: RankingTable, lines: Sequence[RankedRun], *, several: bool) -> list[str]:
    return [f"On {table['workload']}, {line}" if several else line for line in doubt_lines(lines, most_named=2)]


def _objective(contests: Sequence[Contest]) -> str | None:
    """Each workload's latest."""
    objectives = []
    for contest in contests:
        records = sorted((side.stored.record for side in contest.sides), key=start_of, reverse=True)
        objectives += [objective for record in records if (objective := record.get("objective"))][:1]
    return clip(" ".join(dict.fromkeys(objectives)), _OBJECTIVE) or None


def _passing(record: Record) -> str:
    judges, scale = listing(judge_names(record), limit=2), record.get("scale")
    by = f"A model, {judges}, judged each reply." if judges else ""
    if not scale:
        return by
    mark = f"{scale['pass_at']:g} or more, on a scale of {scale['low']} to {scale['high']}"
    return f"{by} A reply passes if it is rated {mark}.".lstrip()


def _let_down(confirmation: Confirmation | None) -> bool:
    held_out = confirmation["result"] if confirmation else None
    return held_out is not None and (held_out["worse"] or held_out["status"] == MISSED)


def _action(ranking: RankingSummary, subject: RankedRun | None) -> list[str]:
    table = ranking["tables"][0]
    if subject is None:
        return (ranking["overall"] or table)["advice"][:2]
    let_down = _let_down(ranking["confirmation"])
    if grounds := table["grounds"]:
        action = _NOT_YET if let_down and table["recommended"] is not None else grounds["action"]
        return list(filter(None, [action, grounds["reason"], grounds["caution"], *grounds["others"]]))
    if len(table["lines"]) == 1:
        return [_NO_BAR]
    if subject["tied_with"] and not subject["rated_above"]:
        advice = "These cases don't show which is best, so choose on price or test more cases."
        return list(filter(None, [advice, cheapest_of_the_tied(table["lines"]), _NO_BAR]))
    return [_NOT_YET if let_down else f"On quality alone, prefer {subject['label']}.", _NO_BAR]


def _sureness(ranking: RankingSummary, finding: PairFinding | None) -> list[str]:
    if ranking["overall"]:
        return []
    table, confirmation = ranking["tables"][0], ranking["confirmation"]
    grounds = table["grounds"]
    own = [grounds["assurance"], *grounds["sureness"]] if grounds else []
    if grounds and table["recommended"] is not None:
        own.insert(0, _SURE if grounds["settled"] and _holds_up(confirmation) else _UNSURE)
    # Where total cost decides, the saving's range says how sure, and who passes most is beside the point.
    by_cost = table["costs"]["decides"] and table["costs"]["savings"]
    lead = [finding.sentence] if finding else [] if by_cost else table["lead"]
    return list(filter(None, [*own, *lead, confirmation["brief"] if confirmation else ""]))


def _holds_up(confirmation: Confirmation | None) -> bool:
    """The best of several prompts must have passed a fair test."""
    if confirmation is None:
        return True
    result, is_fair = confirmation["result"], not confirmation["alike"] and confirmation["looks"] == 1
    return is_fair and result is not None and not result["worse"] and result["status"] in (MET, None)
