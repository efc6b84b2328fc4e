"""Finding the weak slice: pass rates by any column, with those that chance does not explain pointed out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from evalkit.analysis.rows import cluster_of
from evalkit.analysis.score import CAUSE_WORDS
from evalkit.analysis.slices import INPUT_LENGTH, case_labels, slice_columns
from evalkit.placeholders import available_columns
from evalkit.review.ledger import Ledger
from evalkit.stats.rates import effective_size, wilson
from evalkit.stats.significance import ALPHA, fisher_exact, holm
from evalkit.types import CAUSES, Json
from evalkit.wording import clip, listing, percent

Cut: TypeAlias = tuple[str, ...]
"""One column, or two crossed."""
Positions: TypeAlias = NDArray[np.intp]

ALL, NOT_PASSED = "all", "not passed"
THIN = 10
"""A slice with fewer cases than this says little, unless it stands out all the same."""
_MOST_SLICES = 200
_UNKNOWN = dict.fromkeys(("value", "low", "high"))
_CODES = {outcome: code for code, outcome in enumerate(CAUSES)}


class Finder:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._cases = ledger.stored.cases
        self._members: dict[Cut, dict[tuple[str, ...], Positions]] = {}
        self._labels: dict[str, list[list[str]]] = {}
        self._lines: dict[Cut, list[Json]] = {}
        self._causes: list[Json] | None = None
        self._score: Json | None = None
        self._version = -1

    @cached_property
    def columns(self) -> list[str]:
        """Every column that can be cut by."""
        named = [name for name in available_columns(self._cases) if name not in ("id", "input", "choices")]
        return list(dict.fromkeys([*self.usual_columns, *named, INPUT_LENGTH]))

    @cached_property
    def usual_columns(self) -> list[str]:
        """Those that the panel opens on. A column that holds the recorded replies would only restate the outcome."""
        settings = (self._ledger.stored.record.get("model") or {}).get("settings") or {}
        replies = self._cases[0].column(str(settings.get("recorded"))) if self._cases else None
        lengths = [len(case.input_text) for case in self._cases]
        varied = len(lengths) >= 4 * THIN and max(lengths) >= 2 * min(lengths)
        columns = [name for name in slice_columns(self._cases) if name != replies]
        return [*columns, INPUT_LENGTH] if varied or not columns else columns

    def labels(self, column: str) -> list[list[str]]:
        if column not in self._labels:
            self._labels[column] = case_labels(self._cases, column)
        return self._labels[column]

    def slices(self, cut: Cut = ()) -> Json:
        """The slices of one cut, or of every usual column, worst first.

        The test allows for every slice tried: the usual ones, which the reader has seen, and those of this cut.
        """
        cuts = list(dict.fromkeys([*((column,) for column in self.usual_columns), *([cut] if cut else [])]))
        if self.score()["errors"] == self.score()["total"]:
            cuts = []
        lines: list[Json] = [dict(line, cut=each) for each in cuts for line in self._measured(each)]
        tested = [line for line in lines if line["p_value"] is not None]
        for line, p_value in zip(tested, holm([line["p_value"] for line in tested]), strict=True):
            line["weak"] = p_value < ALPHA and line["value"] < line["rest"]
        shown = sorted((line for line in lines if not cut or line["cut"] == cut), key=_worst_first)
        left_out = max(0, len(self._cut(cut)) - _MOST_SLICES) if cut else 0
        seen = sum(line["rest"] is not None for line in lines)
        return {"lines": shown, "tried": len(tested), "left_out": left_out, "finding": _finding(shown, seen)}

    def causes(self) -> list[Json]:
        """Each cause's share of all the attempts, commonest first."""
        self._count()
        if self._causes is None:
            rows = self._ledger.rows
            causes = np.array([row.cause for row in rows], dtype=object).reshape(-1, self._ledger.attempts)
            outcomes = {row.cause: row.outcome for row in rows if row.cause}
            lines = [self._cause(cause, outcome, (causes == cause).sum(axis=1)) for cause, outcome in outcomes.items()]
            self._causes = sorted(lines, key=lambda line: -line["count"])
        return self._causes

    def score(self) -> Json:
        """Enough of `score_of` to put into words, and quick enough to follow every key."""
        self._count()
        if self._score is None:
            outcomes = {outcome: found.sum().item() for outcome, found in self._outcomes.items()}
            causes = {line["cause"]: line["count"] for line in self.causes()}
            counts = {"attempts": self._ledger.attempts, "outcomes": outcomes, "causes": causes}
            self._score = self._figures(self._everyone) | counts
        return self._score

    def cases_by_outcome(self, indexes: Sequence[int]) -> dict[str, int]:
        """How many cases have each outcome among these rows, as they are graded now."""
        self._count()
        rows = np.array(indexes, dtype=np.intp)
        codes, positions = self._codes.ravel()[rows], rows // self._ledger.attempts
        kinds: dict[str, NDArray[np.bool_]] = {outcome: codes == code for outcome, code in _CODES.items()}
        kinds |= {ALL: np.ones(len(rows), dtype=bool), NOT_PASSED: ~kinds["pass"]}
        return {name: int(np.count_nonzero(np.bincount(positions[found]))) for name, found in kinds.items()}

    def _cause(self, cause: str, outcome: str, hits: NDArray[np.intp]) -> Json:
        times, total = hits.sum().item(), len(self._ledger.rows)
        words = {"cause": cause, "label": CAUSE_WORDS.get(cause, cause), "outcome": outcome}
        return (
            words | {"count": times, "total": total} | asdict(wilson(times / total, self._worth(self._everyone, hits)))
        )

    def _measured(self, cut: Cut) -> list[Json]:
        self._count()
        if cut not in self._lines:
            members = sorted(self._cut(cut).items(), key=lambda item: -len(item[1]))[:_MOST_SLICES]
            lines: list[Json] = [
                {"where": dict(zip(cut, labels, strict=True)), "label": " × ".join(labels)} | self._against_rest(found)
                for labels, found in members
            ]
            if len(lines) == 2 and sum(line["cases"] for line in lines) == len(self._cases):
                max(lines, key=_worst_first)["p_value"] = None  # Two halves make one test, seen from both sides.
            self._lines[cut] = lines
        return self._lines[cut]

    def _against_rest(self, positions: Positions) -> Json:
        line: Json = self._figures(positions) | {"p_value": None, "rest": None, "weak": False}
        others = np.delete(self._everyone, positions)
        if line["value"] is not None and len(others) and (rest := self._figures(others))["value"] is not None:
            size, rest_size = round(line["worth"]), round(rest["worth"])
            p_value = fisher_exact(round(line["value"] * size), size, round(rest["value"] * rest_size), rest_size)
            line |= {"p_value": p_value, "rest": rest["value"]}
        return line

    def _figures(self, positions: Positions) -> Json:
        passed, pending, errors = (
            self._outcomes[name][positions].sum().item() for name in ("pass", "pending", "error")
        )
        total = len(positions) * self._ledger.attempts
        line = {"cases": len(positions), "passed": passed, "total": total, "pending": pending, "errors": errors}
        line["thin"] = int(np.count_nonzero(np.bincount(self._clusters[positions]))) < THIN
        if pending or errors == total:
            return line | _UNKNOWN
        worth = self._worth(positions, self._outcomes["pass"])
        return line | {"worth": worth} | asdict(wilson(passed / total, worth))

    def _worth(self, positions: Positions, hits: NDArray[np.intp]) -> float:
        """How many independent trials these cases make. `hits` counts some event for every case of the run."""
        clusters = self._clusters[positions]
        sizes = np.bincount(clusters) * self._ledger.attempts
        if sizes.max() == 1:
            return len(positions)
        found = np.bincount(clusters, weights=hits[positions])
        return effective_size(list(zip(found[sizes > 0].tolist(), sizes[sizes > 0].tolist(), strict=True)))

    def _count(self) -> None:
        if self._version != self._ledger.version:
            self._version, self._lines, self._causes, self._score = self._ledger.version, {}, None, None
            codes = np.array([_CODES[row.outcome] for row in self._ledger.rows]).reshape(-1, self._ledger.attempts)
            self._codes = codes
            self._outcomes = {outcome: (codes == code).sum(axis=1) for outcome, code in _CODES.items()}

    def _cut(self, cut: Cut) -> dict[tuple[str, ...], Positions]:
        if cut not in self._members:
            members: dict[tuple[str, ...], list[int]] = defaultdict(list)
            for position, labels in enumerate(zip(*map(self.labels, cut), strict=True)):
                for combination in product(*labels):
                    members[combination].append(position)
            self._members[cut] = {labels: np.array(found) for labels, found in members.items()}
        return self._members[cut]

    @cached_property
    def _everyone(self) -> Positions:
        return np.arange(len(self._cases))

    @cached_property
    def _clusters(self) -> Positions:
        if not self._cases or "group" not in self._cases[0].roles:
            return self._everyone
        numbers: dict[tuple[str, str], int] = {}
        return np.array([numbers.setdefault(cluster_of(case), len(numbers)) for case in self._cases])


def slice_name(where: Mapping[str, str]) -> str:
    return " and ".join(f"{column} = {label}" for column, label in where.items())


def _worst_first(line: Json) -> tuple[bool, float, int, str]:
    decided = line["total"] - line["pending"]
    return not line["weak"], line["passed"] / decided if decided else 2, -line["total"], line["label"]


def _finding(lines: Sequence[Json], tried: int) -> str:
    """`tried` counts slices as the reader sees them, though two halves make only one test."""
    weak = [line for line in lines if line["weak"]]
    if not tried or all(line["p_value"] is None for line in lines):
        return ""
    allowing = f"This allows for the {tried:,} slices tried." if tried > 2 else ""
    if not weak:
        return f"No slice is weaker than chance explains. {allowing}".strip()
    first, *others = (clip(slice_name(line["where"])) for line in weak)
    rates = f"{percent(weak[0]['value'])} passed, against {percent(weak[0]['rest'])} of the rest"
    also = f"So {'are' if others[1:] else 'is'} {listing(others, limit=2)}." if others else ""
    return " ".join(filter(None, [f"{first} is weaker than chance explains: {rates}.", also, allowing]))
