"""`verify`: whether shared evidence bears out what it displays."""

from collections.abc import Sequence
from pathlib import Path

from evalkit.analysis.record_values import model_name
from evalkit.analysis.rows import current_rows
from evalkit.analysis.score import expectation, headline, score_of
from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import MANIFEST, REPORT, read_bundle
from evalkit.evidence.verify.bundle import check_bundle
from evalkit.evidence.verify.findings import Findings
from evalkit.evidence.verify.notebook import check_notebook, check_page
from evalkit.files import PathLike, shown_path
from evalkit.runs.stored import StoredRun
from evalkit.types import Json
from evalkit.ui.registry import redraw
from evalkit.ui.render import View, render
from evalkit.wording import count, listing

_TITLES = {
    "differences": "What differs",
    "newer_graders": "Graders that have changed since",
    "checked": "What was checked",
    "not_rechecked": "What could not be rechecked",
}
_CAVEAT = (
    "This shows consistency, not authorship: it can't show who made the file, or that a model gave these replies. "
    "Check the export's id against the one quoted with the score, and use evalkit rerun to ask the model yourself."
)


def verify(path: PathLike) -> "Verification":
    """Recheck a `.zip` export or a shared notebook, offline. It runs none of the file's code and calls no model.

    It checks the hashes, grades the raw replies again with the recorded rule-based graders, recomputes every score,
    and compares them with what the report or the notebook displays. A shared page can be given in place of the
    notebook beside it.

    Example:
        >>> cases = [{"input": "2 + 2?", "expected": "4", "bot": "4"}]
        >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"))
        >>> ek.verify(run.export("sums.zip")).ok
        True
    """
    source = Path(path).expanduser()
    what, suffix = shown_path(source), source.suffix.lower()
    if suffix == ".ipynb":
        return Verification(source.name, *check_notebook(source, redraw))
    if suffix == ".html" and source.with_suffix(".ipynb").is_file():
        return Verification(source.name, *check_page(source, redraw))
    is_bundle = suffix == ".zip" or not source.exists() or (source / MANIFEST).exists()
    files = read_bundle(source) if is_bundle else {}
    if not files.keys() & {MANIFEST, REPORT}:
        raise EvalkitError(
            f"{what} is not evidence that can be verified. That takes the raw replies: a .zip from run.export or "
            "evalkit export, or a notebook from evalkit share."
        )
    stored, findings = check_bundle(files, what)
    return Verification(source.name, [stored] if stored else [], findings)


class Verification(View):
    """What `verify` found. It counts as true when `ok` is.

    `differences` names whatever does not match; `ok` means that there is none. `newer_graders` tells of graders whose
    version has changed, which is no fault of the evidence. `not_rechecked` says what was taken on trust.
    """

    def __init__(self, name: str, runs: Sequence[StoredRun], findings: Findings) -> None:
        self.ok = not findings.differences
        self.differences = findings.differences
        self.newer_graders = findings.newer_graders
        self.not_rechecked = findings.not_rechecked
        self._summary = {
            "file": name,
            "ok": self.ok,
            "headline": _headline(findings),
            "runs": list(map(_recomputed, runs)),
            **vars(findings),
            "caveat": _CAVEAT,
        }

    def __bool__(self) -> bool:
        return self.ok

    def _html(self) -> str:
        return render("evidence/verification.html", found=self._summary, titles=_TITLES)

    def _text(self) -> str:
        found: Json = self._summary
        lines = [f"{found['file']}: {found['headline']}."]
        lines += [
            f"Export {run['export']}, {run['workload']} on {run['model']}: {run['headline']}. {run['expectation']}"
            for run in found["runs"]
        ]
        for key, title in _TITLES.items():
            lines += ["", f"{title}:", *(f"- {' '.join(said.split())}" for said in found[key])] if found[key] else []
        return "\n".join([*lines, "", _CAVEAT])


def _headline(findings: Findings) -> str:
    if findings.differences:
        return f"Failed verification, with {count(len(findings.differences), 'difference')}"
    if findings.on_trust:
        return f"Verified in part: nothing differs, but some {listing(findings.on_trust)} could not be rechecked"
    return "Verified: the figures follow from the evidence"


def _recomputed(stored: StoredRun) -> Json:
    score = score_of(current_rows(stored))
    return {
        "id": stored.id,
        "export": stored.record["export"]["id"],
        "workload": stored.workload,
        "model": model_name(stored.record),
        "score": score,
        "headline": headline(score),
        "expectation": expectation(score),
    }
