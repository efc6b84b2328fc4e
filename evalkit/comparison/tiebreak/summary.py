"""What the right answers so far say about two runs. A verdict comes only at the end of a batch."""

from collections.abc import Iterator, Sequence
from typing import Literal

from typing_extensions import TypedDict

from evalkit.analysis.pairing import Side
from evalkit.analysis.run_labels import run_labels
from evalkit.comparison.figures import Conclusion, GapFigures, gap_figures, p_text, points, shown_prompts
from evalkit.schema import SettledCase, TiebreakCounts
from evalkit.stats.disagreements import Settled, gap_over_all, leader
from evalkit.wording import count, percent


class TiebreakFigures(TypedDict):
    cases: int
    differing: int
    counted: int
    """The answers in whole batches, on which the other figures rest."""
    waiting: int
    right: list[int]
    """How many of those counted each run got right."""
    gap: GapFigures | None
    winner: Literal["a", "b"] | None
    rests_on_errors: bool
    rests_on_unsure: bool


class TiebreakSummary(Conclusion):
    figures: TiebreakFigures
    findings: str
    """The verdict without its headline."""
    labels: list[str]
    notes: list[str]


def tiebreak_summary(sides: Sequence[Side], counts: TiebreakCounts, n: int) -> TiebreakSummary:
    figures, labels = _figures(counts, n), run_labels([side.stored.record for side in sides])
    headline, findings = _headline(figures, labels), " ".join(_sentences(figures, labels, n))
    return {
        "workload": sides[-1].stored.workload,
        "prompts": shown_prompts(sides),
        "headline": headline,
        "verdict": f"{headline}. {findings}",
        "findings": findings,
        "figures": figures,
        "labels": labels,
        "notes": list(_notes(sides, counts)),
    }


def _figures(counts: TiebreakCounts, n: int) -> TiebreakFigures:
    drawn = counts["drawn"]
    whole = len(drawn) if None not in drawn else drawn.index(None) // n * n
    counted = [case for case in drawn[:whole] if case]
    lead = _lead([_settled(case) for case in counted], n)
    gap = gap_over_all([_settled(case) for case in counted], counts["differing"], counts["cases"])
    unsure_as_errors = [Settled(case["a"], case["b"], case["error"] or case["unsure"]) for case in counted]
    return {
        "cases": counts["cases"],
        "differing": counts["differing"],
        "counted": whole,
        "waiting": drawn.count(None),
        "right": [sum(case["a"] for case in counted), sum(case["b"] for case in counted)],
        "gap": gap_figures(gap) if counted or not drawn else None,
        "winner": "b" if lead > 0 else "a" if lead < 0 else None,
        "rests_on_errors": not lead and bool(_lead([Settled(case["a"], case["b"]) for case in counted], n)),
        "rests_on_unsure": lead != _lead(unsure_as_errors, n),
    }


def _settled(case: SettledCase) -> Settled:
    return Settled(case["a"], case["b"], case["error"])


def _lead(settled: Sequence[Settled], n: int) -> int:
    """The first batch to show a winner decides, unless later ones have turned the gap round."""
    ends = enumerate(range(n, len(settled) + n, n), start=1)
    lead = next(filter(None, (leader(settled[:end], batch) for batch, end in ends)), 0)
    return lead if lead * sum(case.b_right - case.a_right for case in settled) > 0 else 0


def _headline(figures: TiebreakFigures, labels: Sequence[str]) -> str:
    if figures["winner"]:
        loser, winner = labels if figures["winner"] == "b" else labels[::-1]
        return f"{winner} did better than {loser}" + ", if the unsure readings hold" * figures["rests_on_unsure"]
    if not figures["differing"]:
        return "Both gave the same answer to every case"
    if figures["rests_on_errors"]:
        return "No winner: the gap rests on errors"
    return "Not enough evidence for a winner" if figures["gap"] else "No verdict yet"


def _sentences(figures: TiebreakFigures, labels: Sequence[str], n: int) -> Iterator[str]:
    cases, differing, gap = count(figures["cases"], "case"), figures["differing"], figures["gap"]
    if not differing:
        yield f"Neither {labels[0]} nor {labels[1]} can be better on these {cases}."
        return
    yield f"The two differ on {differing:,} of {cases} ({percent(differing / figures['cases'])})."
    if gap:
        sign = -1 if figures["winner"] == "a" else 1
        (other, subject), (other_right, right) = labels[::sign], figures["right"][::sign]
        low, high = sorted([sign * gap["low"], sign * gap["high"]])
        yield (
            f"Of {figures['counted']:,} of those, drawn at random, {subject} was right on {right:,} and {other} on "
            f"{other_right:,}. Over all {cases} that is a gap of {points(sign * gap['difference'])} points for "
            f"{subject} (likely range {points(low)} to {points(high)}, {p_text(gap['p_value'])})."
        )
    yield from _next_step(figures, n)


def _next_step(figures: TiebreakFigures, n: int) -> Iterator[str]:
    left, gap = figures["differing"] - figures["counted"], figures["gap"]
    if figures["rests_on_errors"]:
        yield "It does not hold without the cases in which a call failed, so run again to retry those."
    elif gap and not figures["winner"] and gap["low"] * gap["high"] > 0:
        yield "The range leaves out zero, but the test, which is stricter after each batch, can't rule out chance."
    if figures["waiting"]:
        yield f"Give the right answer to {count(figures['waiting'], 'more case')} to finish the batch."
    elif not figures["winner"]:
        yield f"Another batch of {min(n, left):,} may settle it." if left else "Only more cases could settle it."


def _notes(sides: Sequence[Side], counts: TiebreakCounts) -> Iterator[str]:
    if counts["differing"]:
        yield "These cases were chosen for being hard, so they give no pass rate."
    if unread := counts["unreadable"]:
        yield f"In {count(unread, 'case')} a call failed or an answer was unclear. That counts as differing."
    if any(len(side.stored.cases) > counts["cases"] for side in sides):
        yield f"Only the {count(counts['cases'], 'case')} that both runs have unchanged are compared."
    if any(side.stored.attempts > 1 for side in sides):
        yield "Only each case's first attempt is compared."
    if any(case.in_role("group") for case in sides[-1].stored.cases):
        yield "Related cases count here as separate evidence, so the likely range may be too narrow."
