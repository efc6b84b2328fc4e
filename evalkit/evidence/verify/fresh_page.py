"""A page drawn from the verified data, for a reader who does not want to trust the one that she was sent."""

from pathlib import Path

from markupsafe import Markup

from evalkit.errors import EvalkitError
from evalkit.evidence.html_text import STYLE
from evalkit.evidence.received_run import distrusting
from evalkit.evidence.replies.view import STYLES, every_reply
from evalkit.evidence.report.summary import bundle_holds
from evalkit.evidence.report.view import report_html
from evalkit.evidence.verify.checked import Checked
from evalkit.evidence.verify.summary import VerificationSummary
from evalkit.evidence.verify.view import verification_html
from evalkit.files import shown_path, write_atomically
from evalkit.ui.page import page
from evalkit.ui.render import render, styles_in


def write_fresh_page(target: Path, checked: Checked, found: VerificationSummary) -> None:
    target = target.expanduser()
    if target.suffix.lower() not in (".html", ".htm"):
        raise EvalkitError(f"The report is a web page. End {target.name} in .html.")
    if any(target.resolve().is_relative_to(path.resolve()) for path in checked.files):
        raise EvalkitError(f"{shown_path(target)} would become part of the evidence. Give the report another place.")
    with distrusting(found["file"]):
        write_atomically(target, _fresh_page(checked, found).encode("utf-8"))


def _fresh_page(checked: Checked, found: VerificationSummary) -> str:
    views = [(cell, html) for cell, drawn in checked.views.items() for html in drawn]
    latest = {stored.id: stored for stored in checked.runs}.values()
    fragment = render(
        "evidence/fresh_page.html",
        found=found,
        verification=Markup(verification_html(found)),
        views=[(cell, Markup(STYLE.sub("", html))) for cell, html in views],
        reports=[Markup(report_html(stored, bundle_holds(stored))) for stored in latest],
        replies=every_reply(checked.runs, kept_in=f"{found['file']}, which evalkit's load_run opens"),
    )
    return page(f"{found['file']}: {found['headline']}", fragment, [*styles_in([html for _, html in views]), *STYLES])
