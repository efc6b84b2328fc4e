"""A verification, as HTML and as text."""

from evalkit.analysis.criteria import status_words
from evalkit.analysis.doubts import doubt_sentences
from evalkit.analysis.rating_words import rating_sentences
from evalkit.analysis.score import score_sentence
from evalkit.evidence.verify.summary import RecomputedRun, VerificationSummary
from evalkit.ui.render import render
from evalkit.wording import count, money


def verification_html(found: VerificationSummary) -> str:
    return render(
        "evidence/verification.html",
        found=found,
        runs=[(run, _figures(run), _doubts(run)) for run in found["runs"]],
        figures_title=_figures_title(found),
        sections=_sections(found),
    )


def verification_text(found: VerificationSummary) -> str:
    lines = [f"{found['file']}: {found['headline']}.", *_listed("What differs", found["differences"])]
    lines += ["", f"{_figures_title(found)}:"] if found["runs"] else []
    for run in found["runs"]:
        lines.append(f"{run['workload']} on {run['model']} (run {run['id']}, export {run['export']})")
        figures = [f"{label}: {said}" for label, said in _figures(run)]
        lines += [f"  {said}" for said in (*figures, *_doubts(run))]
    for title, sentences in _sections(found).items():
        lines += _listed(title, sentences)
    return "\n".join([*lines, "", found["caveat"]])


def _listed(title: str, sentences: list[str]) -> list[str]:
    return ["", f"{title}:", *(f"- {' '.join(said.split())}" for said in sentences)] if sentences else []


def _figures_title(found: VerificationSummary) -> str:
    return "Worked out again from the data" if found["ok"] else "What its data gives, which can't be relied on either"


def _figures(run: RecomputedRun) -> list[tuple[str, str]]:
    """Each with its label."""
    graders, score = run["graders_score"], run["score"]
    by_people = score != graders or run["graded_by_people"]
    scores = {} if by_people and graders["causes"].get("needs_review") else {"By the graders": graders}
    if by_people:
        graded = run["graded_by_people"]
        scores[f"With people's grades of {count(graded, 'reply', 'replies')}" if graded else "With blind grades"] = (
            score
        )
    figures = [
        (label, " ".join([score_sentence(shown), *rating_sentences(shown.get("rating"))]))
        for label, shown in scores.items()
    ]
    criteria = [(f"Criterion {status_words(line['status'])}", line["description"]) for line in run["criteria"]]
    return [*figures, *criteria, *_cost(run)]


def _cost(run: RecomputedRun) -> list[tuple[str, str]]:
    """With the price, which nothing in the evidence bears out but a reader can look up."""
    usage, price = run["usage"], run["price"]
    if not usage["replies"] or usage["cost_usd"] is None:
        return []
    rates = ""
    if price and (price["input"] or price["output"]):
        rates = f", at {money(price['input'])} and {money(price['output'])} a million tokens in and out"
    return [("Cost", f"{money(usage['cost_usd'])} for {count(usage['replies'], 'reply', 'replies')}{rates}.")]


def _doubts(run: RecomputedRun) -> list[str]:
    """What people changed is among the figures."""
    doubts = doubt_sentences({kind: doubt for kind, doubt in run["doubts"].items() if kind != "overrides"})
    return [*run["cautions"], *doubts]


def _sections(found: VerificationSummary) -> dict[str, list[str]]:
    always = found["always_on_trust"]
    sections = {
        "What could not be rechecked": [said for said in found["not_rechecked"] if said not in always],
        "Graders that have changed since": found["newer_graders"],
        "What was checked": found["checked"],
        "Taken on trust, as in any evidence": always if found["ok"] else [],
    }
    return {title: sentences for title, sentences in sections.items() if sentences}
