"""Finding the weak slice: pass rates by any column, with those that chance does not explain pointed out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict

from evalkit.analysis.agreement import Proportion
from evalkit.analysis.ratings import rating_of
from evalkit.analysis.rows import cluster_of
from evalkit.analysis.score import CAUSE_WORDS, with_judge_check
from evalkit.analysis.slices import INPUT_LENGTH, case_labels, slice_columns
from evalkit.bulk import in_bulk
from evalkit.pane.ledger import Ledger
from evalkit.placeholders import known_names
from evalkit.schema import Outcome, ScoreFigures, ScoreRecord
from evalkit.stats.rates import effective_size, wilson
from evalkit.stats.significance import ALPHA, fisher_exact, holm
from evalkit.types import CAUSES
from evalkit.wording import clip, listing, percent

Cut: TypeAlias = tuple[str, ...]
"""One column, or two crossed."""
Positions: TypeAlias = NDArray[np.intp]

ALL, NOT_PASSED, TO_CHECK = "all", "not passed", "not passed or unsure"
THIN = 10
"""A slice with fewer cases than this says little, unless it stands out all the same."""
_MOST_SLICES = 200
_CODES = {outcome: code for code, outcome in enumerate(CAUSES)}


class SliceFigures(ScoreFigures):
    cases: int
    pending: int
    errors: int
    ungraded: int
    thin: bool
    worth: float
    """How many independent trials its cases make."""


class SliceLine(SliceFigures):
    cut: Cut
    where: dict[str, str]
    label: str
    rest: float | None
    """The pass rate of the other cases."""
    p_value: float | None
    weak: bool


class CauseLine(Proportion):
    cause: str
    label: str
    outcome: Outcome


class FoundSlices(TypedDict):
    lines: list[SliceLine]
    tried: int
    left_out: int
    finding: str


class Finder:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._cases = ledger.stored.cases
        self._members: dict[Cut, dict[tuple[str, ...], Positions]] = {}
        self._labels: dict[str, list[list[str]]] = {}
        self._lines: dict[Cut, list[SliceLine]] = {}
        self._causes: list[CauseLine] | None = None
        self._score: ScoreRecord | None = None
        self._version = -1

    @cached_property
    def columns(self) -> list[str]:
        """Every column that can be cut by."""
        named = [name for name in known_names(self._cases) if name not in ("id", "input", "choices")]
        return list(dict.fromkeys([*self.usual_columns, *named, INPUT_LENGTH]))

    @cached_property
    def usual_columns(self) -> list[str]:
        """Those that the panel opens on. A column that holds the recorded replies would only restate the outcome."""
        model = self._ledger.stored.record.get("model")
        settings = (model.get("settings") if model else None) or {}
        replies = self._cases[0].column(str(settings.get("recorded"))) if self._cases else None
        lengths = [len(case.input_text) for case in self._cases]
        varied = len(lengths) >= 4 * THIN and max(lengths) >= 2 * min(lengths)
        columns = [name for name in slice_columns(self._cases) if name != replies]
        return [*columns, INPUT_LENGTH] if varied or not columns else columns

    def labels(self, column: str) -> list[list[str]]:
        if column not in self._labels:
            self._labels[column] = case_labels(self._cases, column)
        return self._labels[column]

    @in_bulk()
    def slices(self, cut: Cut = ()) -> FoundSlices:
        """The slices of one cut, or of every usual column, worst first.

        The test allows for every slice tried: the usual ones, which the reader has seen, and those of this cut.
        """
        cuts = list(dict.fromkeys([*((column,) for column in self.usual_columns), *([cut] if cut else [])]))
        if self.score()["outcomes"]["error"] == self.score()["total"]:
            cuts = []
        lines = [line.copy() for each in cuts for line in self._measured(each)]
        tested = [(line, p_value) for line in lines if (p_value := line["p_value"]) is not None]
        for (line, _), p_value in zip(tested, holm([p_value for _, p_value in tested]), strict=True):
            line["weak"] = p_value < ALPHA and (line["value"] or 0) < (line["rest"] or 0)
        shown = sorted((line for line in lines if not cut or line["cut"] == cut), key=_worst_first)
        left_out = max(0, len(self._cut(cut)) - _MOST_SLICES) if cut else 0
        seen = sum(line["rest"] is not None for line in lines)
        return {"lines": shown, "tried": len(tested), "left_out": left_out, "finding": _finding(shown, seen)}

    def causes(self) -> list[CauseLine]:
        """Each cause's share of all the attempts, commonest first."""
        self._count()
        if self._causes is None:
            rows = self._ledger.rows
            causes = np.array([row.cause for row in rows], dtype=object).reshape(-1, self._ledger.attempts)
            outcomes = {row.cause: row.outcome for row in rows if row.cause}
            lines = [self._cause(cause, outcome, (causes == cause).sum(axis=1)) for cause, outcome in outcomes.items()]
            self._causes = sorted(lines, key=lambda line: -line["count"])
        return self._causes

    def score(self) -> ScoreRecord:
        """As `score_of`, but quick enough to follow every key."""
        self._count()
        if self._score is None:
            whole = self._figures(self._everyone)
            self._score = ScoreRecord(
                passed=whole["passed"],
                total=whole["total"],
                value=whole["value"],
                low=whole["low"],
                high=whole["high"],
                cases=whole["cases"],
                attempts=self._ledger.attempts,
                outcomes={outcome: found.sum().item() for outcome, found in self._outcomes.items()},
                causes={line["cause"]: line["count"] for line in self.causes()},
            )
            if rating := rating_of(self._ledger.rows):
                self._score["rating"] = rating
            if self._unsure.any():
                self._score["unsure"] = int(self._unsure.sum())
                self._score["unsure_passes"] = int(self._unsure_passes.sum())
            self._score = with_judge_check(self._score, self._ledger.rows)
        return self._score

    def outcome_counts(self, indexes: Sequence[int]) -> dict[str, int]:
        """How many of these rows have each outcome, as they are graded now. They add up to the headline."""
        self._count()
        rows = np.array(indexes, dtype=np.intp)
        codes = self._codes.ravel()[rows]
        counts: dict[str, int] = {outcome: int(np.count_nonzero(codes == code)) for outcome, code in _CODES.items()}
        failing, doubted = len(rows) - counts["pass"], int(np.count_nonzero(self._unsure_passes[rows]))
        return counts | {ALL: len(rows), NOT_PASSED: failing, TO_CHECK: failing + doubted}

    def _cause(self, cause: str, outcome: Outcome, hits: NDArray[np.intp]) -> CauseLine:
        times, total = hits.sum().item(), len(self._ledger.rows)
        rate = wilson(times / total, self._worth(self._everyone, hits))
        share = Proportion(count=times, total=total, value=rate.value, low=rate.low, high=rate.high)
        return {**share, "cause": cause, "label": CAUSE_WORDS.get(cause, cause), "outcome": outcome}

    def _measured(self, cut: Cut) -> list[SliceLine]:
        self._count()
        if cut not in self._lines:
            members = sorted(self._cut(cut).items(), key=lambda item: -len(item[1]))[:_MOST_SLICES]
            lines = [self._against_rest(cut, labels, found) for labels, found in members]
            if len(lines) == 2 and sum(line["cases"] for line in lines) == len(self._cases):
                max(lines, key=_worst_first)["p_value"] = None  # Two halves make one test, seen from both sides.
            self._lines[cut] = lines
        return self._lines[cut]

    def _against_rest(self, cut: Cut, labels: Sequence[str], positions: Positions) -> SliceLine:
        own, others = self._figures(positions), np.delete(self._everyone, positions)
        where, label = dict(zip(cut, labels, strict=True)), " × ".join(labels)
        line = SliceLine(**own, cut=cut, where=where, label=label, rest=None, p_value=None, weak=False)
        if self._ledger.rows[0].scale and (
            rating := rating_of([row for at in positions.tolist() for row in self._ledger.rows_of(at)])
        ):
            line["rating"] = rating
        rest = self._figures(others) if own["value"] is not None and len(others) else None
        if own["value"] is not None and rest and rest["value"] is not None:
            size, rest_size = round(own["worth"]), round(rest["worth"])
            passes, rest_passes = round(own["value"] * size), round(rest["value"] * rest_size)
            line["p_value"], line["rest"] = fisher_exact(passes, size, rest_passes, rest_size), rest["value"]
        return line

    def _figures(self, positions: Positions) -> SliceFigures:
        counts = {outcome: found[positions].sum().item() for outcome, found in self._outcomes.items()}
        total = len(positions) * self._ledger.attempts
        known = not counts["pending"] and counts["error"] < total
        worth = self._worth(positions, self._outcomes["pass"]) if known else 0
        rate = wilson(counts["pass"] / total, worth) if known else None
        return SliceFigures(
            cases=len(positions),
            passed=counts["pass"],
            total=total,
            pending=counts["pending"],
            errors=counts["error"],
            ungraded=counts["ungraded"],
            thin=int(np.count_nonzero(np.bincount(self._clusters[positions]))) < THIN,
            worth=worth,
            value=rate.value if rate else None,
            low=rate.low if rate else None,
            high=rate.high if rate else None,
        )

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
            self._unsure = np.array([row.unsure for row in self._ledger.rows], dtype=bool)
            self._unsure_passes = self._unsure & (codes.ravel() == _CODES["pass"])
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


def slice_count(line: SliceLine) -> str:
    """Replies that await a grade have not failed, so they are not counted against it."""
    graded = line["total"] - line["pending"]
    return f"{line['passed']:,} of {graded:,}{' so far' * bool(line['pending'])}" if graded else "none graded"


def slice_name(where: Mapping[str, str]) -> str:
    return " and ".join(f"{column} = {label}" for column, label in where.items())


def _worst_first(line: SliceLine) -> tuple[bool, float, int, str]:
    decided = line["total"] - line["pending"]
    return not line["weak"], line["passed"] / decided if decided else 2, -line["total"], line["label"]


def _finding(lines: Sequence[SliceLine], tried: int) -> str:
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
