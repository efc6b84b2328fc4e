"""A weighed claim, and several side by side, as HTML and as text."""

from collections.abc import Sequence

from evalkit.claims.assessment import weigh
from evalkit.claims.file import ClaimFile
from evalkit.errors import EvalkitError
from evalkit.types import Json
from evalkit.ui.render import render
from evalkit.wording import percent

STYLES = ("ui/fields.css", "claims/claim.css")
APART = "Scores are never averaged. Each table is one test, and figures from different tables can't be compared."


def claim_html(claim: Json, *, compact: bool = False) -> str:
    return render("claims/claim.html", claim=claim, compact=compact)


def claim_text(claim: Json) -> str:
    metric = f" ({claim['metric']})" if claim["metric"] else ""
    values = [*(value for entry in claim["inputs"] for value in entry["values"]), claim["usage"]]
    hidden = [value["label"].lower() for value in values if value["stated"] is None]
    benchmark = claim["benchmark"] or "an unnamed benchmark"
    lines = [
        f"{claim['model']}: {claim['shown_score'] or 'no score'} on {benchmark}{metric}",
        f"{claim['verdict'].capitalize()}: {claim['answered']} of 3 questions answered. {claim['advice']}",
        claim["range"],
        *(f"{entry['question']} {entry['answer']}" for entry in claim["three"]),
        "Inputs: " + ", ".join(f"{entry['label'].lower()} {entry['status']}" for entry in claim["inputs"]) + ".",
        f"Hidden, of the eleven values: {', '.join(hidden) or 'none'}.",
        *(f"Note: {note}" for note in claim["notes"]),
        "Questions to send:" if claim["questions"] else "Nothing is left to ask.",
        *(f"{number}. {question}" for number, question in enumerate(claim["questions"], start=1)),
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


def groups_html(groups: Sequence[Json]) -> str:
    return render("claims/claims.html", groups=groups, apart=APART)


def groups_text(groups: Sequence[Json]) -> str:
    lines = [APART]
    for group in groups:
        lines += ["", group["title"]]
        lines += [f"  {party['label']}: {_line(claim)}" for party in group["parties"] for claim in party["claims"]]
        lines += [f"  {note}" for note in group["notes"]]
    return "\n".join(lines)


def _line(claim: Json) -> str:
    score = claim["score"]
    likely = "no range" if score["low"] is None else f"{percent(score['low'])} to {percent(score['high'])}"
    return f"{claim['model']} {claim['shown_score'] or 'no score'} ({likely}), {claim['verdict']}"
