"""A weighed claim, and several side by side, as HTML and as text."""

from collections.abc import Sequence

from evalkit.claims.assessment import Assessment, weigh
from evalkit.claims.file import ClaimFile
from evalkit.claims.groups import side_by_side
from evalkit.claims.statement import Statement
from evalkit.errors import EvalkitError
from evalkit.ui.render import View, render
from evalkit.wording import percent

STYLES = ("ui/fields.css", "claims/claim.css")
_APART = "Scores are never averaged. Each table is one test, and figures from different tables can't be compared."


def claim_html(claim: Assessment, *, compact: bool = False) -> str:
    return render("claims/claim.html", claim=claim, compact=compact)


def claim_text(claim: Assessment) -> str:
    metric = f" ({claim.metric})" if claim.metric else ""
    values = [*(value for entry in claim.inputs for value in entry.values), claim.usage]
    hidden = [value.label.lower() for value in values if value.stated is None]
    benchmark = claim.benchmark or "an unnamed benchmark"
    lines = [
        f"{claim.model}: {claim.shown_score or 'no score'} on {benchmark}{metric}",
        f"{claim.verdict.capitalize()}: {claim.answered} of 3 questions answered. {claim.advice}",
        claim.range,
        *(f"{entry.question} {entry.answer}" for entry in claim.three),
        "Setup: " + ", ".join(f"{entry.label.lower()} {entry.status}" for entry in claim.inputs) + ".",
        f"Hidden run details: {', '.join(hidden) or 'none'}.",
        *(f"Note: {note}" for note in claim.notes),
        "Questions to send:" if claim.questions else "Nothing is left to ask.",
        *(f"{number}. {question}" for number, question in enumerate(claim.questions, start=1)),
    ]
    return "\n".join(lines)


def file_html(file: ClaimFile, *, compact: bool = False) -> str:
    """The claim in a file, or what is wrong with the file."""
    try:
        return claim_html(weigh(file.statement()), compact=compact)
    except EvalkitError as error:
        return render("claims/claim_problem.html", message=str(error))


def file_text(file: ClaimFile) -> str:
    try:
        return claim_text(weigh(file.statement()))
    except EvalkitError as error:
        return str(error)


class SideBySide(View):
    _styles = ("claims/claim.css",)

    def __init__(self, claims: Sequence[Statement]) -> None:
        self._groups = side_by_side(claims)

    def _html(self) -> str:
        return render("claims/claims.html", groups=self._groups, apart=_APART)

    def _text(self) -> str:
        lines = [_APART]
        for group in self._groups:
            lines += ["", group.title]
            lines += [f"  {line.party}: {_line(line.assessment)}" for line in group.lines]
            lines += [f"  {note}" for note in group.notes]
        return "\n".join(lines)


def _line(claim: Assessment) -> str:
    likely = f"{percent(claim.score.low)} to {percent(claim.score.high)}" if claim.score else "no range"
    return f"{claim.model} {claim.shown_score or 'no score'} ({likely}), {claim.verdict}"
