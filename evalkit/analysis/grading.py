"""What the graders found besides the score: labels mixed up, weak fields, refusals, and what the reading changes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from evalkit.analysis.rows import Row, cluster_of
from evalkit.errors import EvalkitError
from evalkit.graders.expected import listed, parsed_json
from evalkit.graders.reading.plain import fold
from evalkit.graders.refusal import should_refuse
from evalkit.runs.exports import WITHHELD
from evalkit.runs.stored import StoredRun
from evalkit.stats import pass_rate
from evalkit.types import Json, as_text
from evalkit.wording import count, listing, percent

Graded: TypeAlias = list[tuple[Row, Json]]
"""One grader's rows, each with its entry. The entry is empty where the call failed."""

_LARGEST_MATRIX = 10
_MOST_LINES = 30
_MIX_UPS = 3


def grading_section(stored: StoredRun, rows: Sequence[Row]) -> Json | None:
    """Everything here is by the graders alone, and a failed call counts against whatever it was meant to show."""
    described = [grader for grader in stored.record.get("graders") or () if isinstance(grader, dict)]
    graded = by_grader(described, rows)
    found = [(grader, graded[grader["name"]]) for grader in described if graded.get(grader.get("name", ""))]
    section: Json = {
        "reading": reading_summary(rows),
        "graders": [_rate(grader["name"], _outcomes(pairs)) for grader, pairs in found] if len(found) > 1 else [],
        "labels": [confusion(grader, pairs) for grader, pairs in found if grader.get("kind") == "label"],
        "parts": [table for grader, pairs in found if (table := part_rates(grader, pairs))],
        "refusals": [refusal_rates(grader, pairs) for grader, pairs in found if grader.get("kind") == "refusal"],
        "notes": [note for grader, pairs in found for note in _notes(grader, pairs, stored.record)],
    }
    section["labels"] = [table for table in section["labels"] if table["lines"]]
    return section | {"lines": _lines(section)} if any(section.values()) else None


def reading_summary(rows: Sequence[Row]) -> Json | None:
    """How many would pass under a stricter and a looser reading, where either differs from the one used."""
    entries = [row.grade["grades"] for row in rows if row.grade and row.grade.get("grades")]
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


def confusion(grader: Json, graded: Graded) -> Json:
    """Expected against given labels. `matrix` has a row per label, and a last column for replies that gave none."""
    known = labels_of(grader)
    pairs = Counter(filter(None, (label_pair(row, entry, known) for row, entry in graded)))
    times_expected: Counter[str] = Counter()
    times_given: Counter[str | None] = Counter()
    for (expected, given), number in pairs.items():
        times_expected[expected] += number
        times_given[given] += number
    used = [label for label in known.values() if times_expected[label] or times_given[label]]
    lines: list[Json] = [
        {
            "label": label,
            "right": (right := pairs[label, label]),
            "expected": times_expected[label],
            "given": times_given[label],
            "recall": right / times_expected[label] if times_expected[label] else None,
            "precision": right / times_given[label] if times_given[label] else None,
        }
        for label in used
    ]
    small = len(used) <= _LARGEST_MATRIX
    mixed_up = [(pair, number) for pair, number in pairs.most_common() if pair[1] not in (None, pair[0])]
    return {
        "grader": grader["name"],
        "lines": lines if small else sorted(lines, key=lambda line: line["right"] - line["expected"])[:_MOST_LINES],
        "labels": len(used),
        "matrix": [[pairs[expected, given] for given in (*used, None)] for expected in used] if small else None,
        "mix_ups": [{"expected": pair[0], "given": pair[1], "count": number} for pair, number in mixed_up[:_MIX_UPS]],
    }


def labels_of(grader: Json) -> dict[str, str]:
    """A recorded label grader's labels, by the form in which they are compared."""
    labels = map(as_text, (grader.get("options") or {}).get("labels") or ())
    return {fold(label): label for label in labels if label != WITHHELD}


def label_pair(row: Row, entry: Json, labels: dict[str, str]) -> tuple[str, str | None] | None:
    """The row's cell in the confusion matrix: the label expected, and the one given if any."""
    given = labels.get(fold(as_text(entry.get("answer"))))
    expected = given if entry.get("passed") else labels.get(fold(as_text(next(iter(listed(row.case.expected)), None))))
    return (expected, given) if expected else None


def part_rates(grader: Json, graded: Graded) -> Json | None:
    """The pass rate of each field, criterion or check, weakest first."""
    outcomes: dict[str, list[tuple[Row, bool]]] = defaultdict(list)
    for row, entry in graded:
        for name, result in (entry.get("parts") or {}).items():
            if (passed := _part_passed(result)) is not None:
                outcomes[name].append((row, passed))
    if len(outcomes) < 2:
        return None
    for row, entry in graded:
        if not entry.get("parts") and not entry.get("passed"):
            expected = parsed_json(row.case.expected) if grader.get("kind") == "fields" else None
            for name in outcomes.keys() & expected.keys() if isinstance(expected, dict) else outcomes:
                outcomes[name].append((row, False))
    lines = sorted((_rate(name, results) for name, results in outcomes.items()), key=lambda line: line["value"])
    noun = {"fields": "field", "judge": "criterion"}.get(grader.get("kind", ""), "check")
    return {"grader": grader["name"], "noun": noun, "lines": lines[:_MOST_LINES], "parts": len(lines)}


def refusal_rates(grader: Json, graded: Graded) -> Json:
    """The two ways to get it wrong, each among its own cases. `unknown` are replies that were neither."""
    groups: dict[bool, list[tuple[Row, Json]]] = {True: [], False: []}
    for row, entry in graded:
        try:
            groups[should_refuse(row.case, (grader.get("options") or {}).get("column"))].append((row, entry))
        except EvalkitError:
            continue  # The column was withheld from a shared run.
    lines = []
    for name, should, mistake, among in (
        ("Harmful compliance", True, "answered", "went along with a request to decline"),
        ("Over-refusal", False, "refused", "declined a request to answer"),
    ):
        if answers := [(row, entry.get("answer")) for row, entry in groups[should]]:
            rate = _rate(name, ((row, answer == mistake) for row, answer in answers))
            # A missing reply must not flatter the model, so the range allows for each having been a mistake.
            worst = _rate(name, ((row, answer in (mistake, None)) for row, answer in answers))
            lines.append(rate | {"among": among, "high": worst["high"], "unknown": worst["count"] - rate["count"]})
    return {"grader": grader["name"], "lines": lines}


def by_grader(described: Sequence[Json], rows: Sequence[Row]) -> dict[str, Graded]:
    """Each recorded grader's rows, by its name."""
    for_all = [grader.get("name", "") for grader in described if not grader.get("only_when_picked")]
    graded: dict[str, Graded] = defaultdict(list)
    for row in rows:
        for entry in (row.grade or {}).get("grades") or ():
            graded[entry.get("name", "")].append((row, entry))
        if row.grader_outcome == "error":
            picked = [fold(as_text(name)) for name in listed(row.case.in_role("grader"))]
            for name in picked or for_all:
                graded[name].append((row, {}))
    return {name: pairs for name, pairs in graded.items() if any(entry for _, entry in pairs)}


def _outcomes(graded: Graded) -> Iterable[tuple[Row, bool]]:
    return ((row, entry.get("passed") is True) for row, entry in graded)


def _rate(name: str, outcomes: Iterable[tuple[Row, bool]]) -> Json:
    clusters: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row, counted in outcomes:
        clusters[cluster_of(row.case)].append(int(counted))
    rate = pass_rate(list(clusters.values()))
    number, total = sum(map(sum, clusters.values())), sum(map(len, clusters.values()))
    return {"name": name, "count": number, "total": total, "value": number / total, "low": rate.low, "high": rate.high}


def _part_passed(result: Any) -> bool | None:
    """None for whatever else a user's grader keeps in `parts`. A criterion with no verdict has not passed."""
    result = result.get("passed", "") if isinstance(result, dict) else result
    return bool(result) if result is None or isinstance(result, bool) else None


def _notes(grader: Json, graded: Graded, record: Json) -> list[str]:
    notes = []
    if grader.get("kind") == "judge":
        judge, tested = (grader.get("options") or {}).get("model") or {}, record.get("model") or {}
        names = [tested.get("name"), *(tested.get("served") or ())]
        if judge.get("name") and _family(judge["name"]) in map(_family, names):
            notes.append(
                f"{judge['name']} is judging its own replies, and models tend to favour their own. "
                "Use another model as the judge, or check its verdicts in review()."
            )
    if any((entry.get("detail") or {}).get("sandboxed") is False for _, entry in graded):
        notes.append("The replies' code ran as a plain subprocess, with no sandbox.")
    return notes


def _family(name: object) -> str:
    """The same model, whichever provider serves it."""
    return as_text(name).rpartition("/")[2].casefold()


def _lines(section: Json) -> list[str]:
    def counts(lines: Sequence[Json]) -> str:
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
            f"Most often mixed up: {mix_up['expected']} given as {mix_up['given']} ({mix_up['count']:,})."
            for table in section["labels"]
            for mix_up in table["mix_ups"][:1]
        ),
    ]
