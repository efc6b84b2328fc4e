"""`verify`: whether shared evidence bears out what it displays."""

from pathlib import Path

from evalkit.evidence.shared_views import verification_data
from evalkit.evidence.verify.sources import check_source
from evalkit.evidence.verify.summary import VerificationSummary, verification_summary
from evalkit.evidence.verify.view import verification_html, verification_text
from evalkit.files import PathLike
from evalkit.ui.render import View, ViewData


def verify(path: PathLike) -> "Verification":
    """Recheck a `.zip` export, a folder of them or a shared notebook, offline. It runs no code and calls no model.

    It checks the hashes, rebuilds each request from the record, grades the raw replies again with the recorded
    rule-based graders, and recomputes every score. Where this same version drew the report or the notebook, it also
    compares what they display. A shared notebook and the page beside it are checked together, given either.

    Example:
        >>> cases = [{"input": "2 + 2?", "expected": "4", "bot": "4"}]
        >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"))
        >>> ek.verify(run.export("sums.zip")).complete
        True
    """
    return Verification(verification_summary(Path(path), check_source(Path(path))))


class Verification(View):
    """What `verify` found. It counts as true when `ok` is.

    `differences` names whatever does not match; `ok` means that there is none. `complete` means that, besides,
    everything could be worked out again: no score rests on a judge, a person or withheld text. `newer_graders` tells
    of graders whose version has changed, which is no fault of the evidence. `not_rechecked` says what was taken on
    trust.
    """

    def __init__(self, summary: VerificationSummary) -> None:
        self.ok = summary["ok"]
        self.complete = summary["complete"]
        self.differences = summary["differences"]
        self.newer_graders = summary["newer_graders"]
        self.not_rechecked = summary["not_rechecked"]
        self._summary = summary

    def __bool__(self) -> bool:
        return self.ok

    def _html(self) -> str:
        return verification_html(self._summary)

    def _text(self) -> str:
        return verification_text(self._summary)

    def _data(self) -> ViewData:
        return verification_data(self._summary["file"])
