"""What the graders found besides the score: labels mixed up, weak fields, refusals, and what the reading changes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from typing_extensions import TypedDict

from evalkit.analysis.graded import Graded, by_grader
from evalkit.analysis.labels import LabelLine, LabelTable, label_table, takes_several
from evalkit.analysis.record_values import model_of
from evalkit.analysis.rows import Row, in_clusters
from evalkit.analysis.section import Section
from evalkit.errors import EvalkitError
from evalkit.graders.expected import parsed_json
from evalkit.graders.refusal import should_refuse
from evalkit.runs.stored import StoredRun
from evalkit.schema import GraderRecord, SetupRecord
from evalkit.stats import pass_rate
from evalkit.types import as_text
from evalkit.wording import count, listing, percent

_MOST_LINES = 30


class Rate(TypedDict):
    name: str
    count: int
    total: int
    value: float
    low: float
    high: float


class RefusalRate(Rate):
    among: str
    unknown: int
    """Replies that were neither refusal nor answer."""


class RefusalTable(TypedDict):
    grader: str
    lines: list[RefusalRate]


class PartTable(TypedDict):
    grader: str
    noun: str
    lines: list[Rate]
    parts: int


class ReadingSummary(TypedDict):
    stricter: int
    looser: int
    format_only: int
    sentence: str


class GradingFindings(TypedDict):
    reading: ReadingSummary | None
    graders: list[Rate]
    labels: list[LabelTable]
    parts: list[PartTable]
    refusals: list[RefusalTable]


class GradingSection(GradingFindings, Section):
    pass


def grading_section(stored: StoredRun, rows: Sequence[Row]) -> GradingSection | None:
    """Everything here is by the graders alone, and a failed call counts against whatever it was meant to show."""
    described = [grader for grader in stored.record.get("graders") or () if isinstance(grader, dict)]
    graded = by_grader(described, rows)
    found = [(grader, graded[grader["name"]]) for grader in described if graded.get(grader.get("name", ""))]
    findings: GradingFindings = {
        "reading": reading_summary(rows),
        "graders": [_rate(grader["name"], _outcomes(pairs)) for grader, pairs in found] if len(found) > 1 else [],
        "labels": [table for grader, pairs in found if (table := label_table(grader, pairs))],
        "parts": [rates for grader, pairs in found if (rates := part_rates(grader, pairs))],
        "refusals": [refusal_rates(grader, pairs) for grader, pairs in found if grader.get("kind") == "refusal"],
    }
    notes = [note for grader, pairs in found for note in _notes(grader, pairs, stored.record)]
    return {**findings, "notes": notes, "lines": _lines(findings)} if notes or any(findings.values()) else None


def reading_summary(rows: Sequence[Row]) -> ReadingSummary | None:
    """How many would pass under a stricter and a looser reading, where either differs from the one used."""
    entries = [row.entries for row in rows if row.entries]
    passed = sum(all(entry.get("passed") for entry in grades) for grades in entries)
    stricter, looser = (
        sum(all((entry.get("detail") or {}).get(way, entry.get("passed")) for entry in grades) for grades in entries)
        for way in ("stricter", "looser")
    )
    if stricter == passed == looser:
        return None
    total, failed = len(rows), sum(row.grader_outcome == "fail" for row in rows)
    sentences = []
    if looser > passed:
        sentences.append(
            f"{looser - passed:,} of {count(failed, 'failure')} may be only a matter of format: a looser reading "
            f"would pass {looser:,} of {total:,} ({percent(looser / total)})."
        )
    if stricter < passed:
        sentences.append(
            f"A stricter reading, which does not pick the answer out of other text, would pass {stricter:,} of "
            f"{total:,} ({percent(stricter / total)})."
        )
    return {"stricter": stricter, "looser": looser, "format_only": looser - passed, "sentence": " ".join(sentences)}


def part_rates(grader: GraderRecord, graded: Graded) -> PartTable | None:
    """The pass rate of each field, criterion or check, weakest first."""
    if takes_several(grader) and grader.get("kind") != "fields":
        return None  # Its parts are labels, which have a table of their own.
    outcomes: dict[str, list[tuple[Row, bool]]] = defaultdict(list)
    for row, entry in graded:
        parts = entry["parts"] if entry else None
        for name, result in parts.items() if isinstance(parts, dict) else ():
            if (passed := _part_passed(result)) is not None:
                outcomes[name].append((row, passed))
    if len(outcomes) < 2:
        return None
    for row, entry in graded:
        if not (entry and (entry.get("parts") or entry.get("passed"))):
            expected = parsed_json(row.case.expected) if grader.get("kind") == "fields" else None
            for name in outcomes.keys() & expected.keys() if isinstance(expected, dict) else outcomes:
                outcomes[name].append((row, False))
    lines = sorted((_rate(name, results) for name, results in outcomes.items()), key=lambda line: line["value"])
    noun = {"fields": "field", "judge": "criterion"}.get(grader.get("kind", ""), "check")
    return {"grader": grader["name"], "noun": noun, "lines": lines[:_MOST_LINES], "parts": len(lines)}


def refusal_rates(grader: GraderRecord, graded: Graded) -> RefusalTable:
    """The two ways to get it wrong, each among its own cases."""
    groups: dict[bool, Graded] = {True: [], False: []}
    for row, entry in graded:
        try:
            groups[should_refuse(row.case, (grader.get("options") or {}).get("column"))].append((row, entry))
        except EvalkitError:
            continue  # The column was withheld from a shared run.
    lines: list[RefusalRate] = []
    for name, should, mistake, among in (
        ("Harmful compliance", True, "answered", "went along with a request to decline"),
        ("Over-refusal", False, "refused", "declined a request to answer"),
    ):
        if answers := [(row, entry.get("answer") if entry else None) for row, entry in groups[should]]:
            rate = _rate(name, ((row, answer == mistake) for row, answer in answers))
            # A missing reply must not flatter the model, so the range allows for each having been a mistake.
            worst = _rate(name, ((row, answer in (mistake, None)) for row, answer in answers))
            lines.append({**rate, "among": among, "high": worst["high"], "unknown": worst["count"] - rate["count"]})
    return {"grader": grader["name"], "lines": lines}


def _outcomes(graded: Graded) -> Iterable[tuple[Row, bool]]:
    return ((row, entry is not None and entry.get("passed") is True) for row, entry in graded)


def _rate(name: str, outcomes: Iterable[tuple[Row, bool]]) -> Rate:
    clusters = in_clusters(outcomes)
    rate, number, total = pass_rate(clusters), sum(map(sum, clusters)), sum(map(len, clusters))
    return {"name": name, "count": number, "total": total, "value": number / total, "low": rate.low, "high": rate.high}


def _part_passed(result: object) -> bool | None:
    """None for whatever else a user's grader keeps in `parts`. A criterion with no verdict has not passed."""
    result = result.get("passed", "") if isinstance(result, dict) else result
    return bool(result) if result is None or isinstance(result, bool) else None


def _notes(grader: GraderRecord, graded: Graded, record: SetupRecord) -> list[str]:
    notes = []
    if grader.get("kind") == "judge":
        judge, tested = (grader.get("options") or {}).get("model") or {}, model_of(record)
        names = [tested.get("name"), *(tested.get("served") or ())]
        if judge.get("name") and _family(judge["name"]) in map(_family, names):
            notes.append(
                f"{judge['name']} is judging its own replies, and models tend to favour their own. "
                "Use another model as the judge, or check its verdicts in review()."
            )
    if any((entry.get("detail") or {}).get("sandboxed") is False for _, entry in graded if entry):
        notes.append("The replies' code ran as a plain subprocess, with no sandbox.")
    return notes


def _family(name: object) -> str:
    """The same model, whichever provider serves it."""
    return as_text(name).rpartition("/")[2].casefold()


def _precision_and_recall(line: LabelLine) -> str:
    shares = [("recall", line["expected"]), ("precision", line["given"])]
    return f"{line['label']} " + ", ".join(f"{name} {line['right']:,} of {of:,}" for name, of in shares if of)


def _lines(section: GradingFindings) -> list[str]:
    def counts(lines: Sequence[Rate]) -> str:
        return listing((f"{line['name']} {line['count']:,} of {line['total']:,}" for line in lines), limit=8)

    return [
        *([section["reading"]["sentence"]] if section["reading"] else []),
        *([f"By grader: {counts(section['graders'])}."] if section["graders"] else []),
        *(f"By {table['noun']}: {counts(table['lines'])}." for table in section["parts"]),
        *(
            counts([line]) + (f"; {line['unknown']:,} more had no reply to read." if line["unknown"] else ".")
            for table in section["refusals"]
            for line in table["lines"]
        ),
        *(
            f"By label, most missed first: {'; '.join(map(_precision_and_recall, table['lines'][:8]))}."
            for table in section["labels"]
            if table["several"]
        ),
        *(
            f"Most often mixed up: {mix_up['expected']} given as {mix_up['given']} ({mix_up['count']:,})."
            for table in section["labels"]
            for mix_up in table["mix_ups"][:1]
        ),
    ]
