"""A verification, as HTML and as text."""

from evalkit.analysis.doubts import doubt_sentences
from evalkit.analysis.rating_words import rating_sentences
from evalkit.evidence.verify.summary import VerificationSummary
from evalkit.ui.render import render


def verification_html(found: VerificationSummary) -> str:
    return render("evidence/verification.html", found=found, doubt_sentences=doubt_sentences, sections=_sections(found))


def verification_text(found: VerificationSummary) -> str:
    lines = [f"{found['file']}: {found['headline']}."]
    for run in found["runs"]:
        about = f"Export {run['export']}, {run['workload']} on {run['model']}"
        lines += [f"{about}: {run['headline']}. {run['expectation']}", *doubt_sentences(run["doubts"])]
        lines += rating_sentences(run["score"].get("rating"))
    for title, sentences in _sections(found).items():
        lines += ["", f"{title}:", *(f"- {' '.join(said.split())}" for said in sentences)]
    return "\n".join([*lines, "", found["caveat"]])


def _sections(found: VerificationSummary) -> dict[str, list[str]]:
    """Any differences come first."""
    sections = {
        "What differs": found["differences"],
        "Graders that have changed since": found["newer_graders"],
        "What was checked": found["checked"],
        "What could not be rechecked": found["not_rechecked"],
    }
    return {title: sentences for title, sentences in sections.items() if sentences}
