"""Lining up runs on the cases that they share unchanged, so that like is compared with like."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from evalkit.analysis.rows import Row, by_case, cluster_of, current_rows
from evalkit.runs.stored import StoredRun, case_fingerprint
from evalkit.stats.differences import direction, paired
from evalkit.types import Case
from evalkit.wording import count, listing


@dataclass(frozen=True)
class Side:
    """A run and its rows, with people's grades counted."""

    stored: StoredRun
    rows: Sequence[Row]


def side_of(stored: StoredRun) -> Side:
    return Side(stored, current_rows(stored))


@dataclass(frozen=True)
class Shared:
    """One case, and each run's attempts at it."""

    case: Case
    cluster: tuple[str, str]
    rows: Sequence[Sequence[Row]]

    def share(self, side: int) -> float:
        return sum(row.passed for row in self.rows[side]) / len(self.rows[side])


def shared_cases(sides: Sequence[Side]) -> list[Shared]:
    """The cases that every run has unchanged, as the last run has them and in its order."""
    # A column that only one prompt reads can't have made the case another one for the other run.
    columns = sorted(set.intersection(*(set(side.stored.prompt_columns) for side in sides)))
    last = sides[-1].stored.cases
    wanted = {case.id: case_fingerprint(case, columns) for case in last}
    matches = [*(_matching_rows(side, wanted, columns) for side in sides[:-1]), by_case(sides[-1].rows)]
    shared = []
    for case in last:
        if all(case.id in found for found in matches):
            rows = [found[case.id] for found in matches]
            # Cases are related if any run was told so.
            clusters = (cluster_of(attempts[0].case) for attempts in reversed(rows))
            shared.append(Shared(case, next((c for c in clusters if c[0] == "group"), cluster_of(case)), rows))
    return shared


def _matching_rows(side: Side, wanted: dict[str, str], columns: Sequence[str]) -> dict[str, list[Row]]:
    """A run's rows under the wanted ids: by id where the case is unchanged, else by content where it was renumbered."""
    rows = by_case(side.rows)
    matched = {}
    spare = defaultdict(list)
    for case in reversed(side.stored.cases):
        fingerprint = case_fingerprint(case, columns)
        if wanted.get(case.id) == fingerprint:
            matched[case.id] = rows[case.id]
        else:
            spare[fingerprint].append(rows[case.id])
    for case_id, fingerprint in wanted.items():
        if case_id not in matched and spare.get(fingerprint):
            matched[case_id] = spare[fingerprint].pop()
    return matched


def rows_of(shared: Sequence[Shared], side: int) -> list[Row]:
    return [row for case in shared for row in case.rows[side]]


def clustered(shared: Sequence[Shared]) -> list[list[Shared]]:
    clusters: dict[tuple[str, str], list[Shared]] = {}
    for case in shared:
        clusters.setdefault(case.cluster, []).append(case)
    return list(clusters.values())


def outcomes(shared: Sequence[Shared], *sides: int) -> list[list[list[int]]]:
    """For each run asked for, what `stats.paired` takes."""
    clusters = clustered(shared)
    return [[[int(row.passed) for row in rows_of(cases, side)] for cases in clusters] for side in sides]


def without_errors(shared: Sequence[Shared], *sides: int) -> list[Shared]:
    """The cases on which these runs got a graded reply every time."""
    broken = ("error", "ungraded")
    return [case for case in shared if not any(row.outcome in broken for side in sides for row in case.rows[side])]


def holds_without_errors(shared: Sequence[Shared], first: int, second: int, found: int) -> bool:
    """Whether a gap in the direction `found` is still there once the cases with errors are left out."""
    sound = without_errors(shared, first, second)
    return len(sound) == len(shared) or (bool(sound) and direction(paired(*outcomes(sound, first, second))) == found)


def left_out(sides: Sequence[Side], shared: Sequence[Shared], labels: Sequence[str]) -> str | None:
    """Which cases are not compared, and why."""
    unused = [
        {case.id for case in side.stored.cases} - {case.rows[position][0].case.id for case in shared}
        for position, side in enumerate(sides)
    ]
    changed = set.intersection(*unused)
    parts = [f"{count(len(changed), 'case')} that changed ({listing(sorted(changed), limit=6)})"] if changed else []
    parts += [
        f"{count(len(ids - changed), 'other case')} of {label} ({listing(sorted(ids - changed), limit=6)})"
        for label, ids in zip(labels, unused, strict=True)
        if ids - changed
    ]
    return (
        f"Compared on the {count(len(shared), 'unchanged case')} in common. Left out: {'; '.join(parts)}."
        if parts
        else None
    )


def same_replies(shared: Sequence[Shared]) -> bool:
    """Whether every run said and did just the same on every attempt, so that only grading can set them apart."""
    return all(
        list(map(_content, rows)) == list(map(_content, case.rows[0])) for case in shared for rows in case.rows[1:]
    )


def _content(row: Row) -> object:
    return row.reply and [row.reply.get(key) for key in ("text", "tool_calls", "messages", "state")]
