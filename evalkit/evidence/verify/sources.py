"""Telling what a path holds, and checking it."""

from dataclasses import replace
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import MANIFEST, REPORT, read_bundle
from evalkit.evidence.verify.bundle import check_bundle
from evalkit.evidence.verify.checked import Checked
from evalkit.evidence.verify.findings import Findings
from evalkit.evidence.verify.notebook import check_notebook
from evalkit.files import shown_path
from evalkit.runs.stored import RECORD
from evalkit.wording import clip, count, listing

_INSTEAD = (
    "That takes the raw replies. For one run, ask for a .zip from run.export or evalkit export. For a comparison, "
    "ranking or tiebreak, ask for its notebook from evalkit share: that checks the verdict too. A folder with each "
    "run's .zip checks the scores alone."
)


def check_source(path: Path) -> Checked:
    source = path.expanduser()
    suffix = source.suffix.lower()
    if suffix == ".ipynb":
        return check_notebook(source)
    if suffix == ".html" and source.with_suffix(".ipynb").is_file():
        return check_notebook(source.with_suffix(".ipynb"), page=source)
    if suffix == ".zip" or not source.exists() or (source / MANIFEST).exists():
        return _check_bundle(source)
    if source.is_dir() and any(map(_is_zip, source.iterdir())):
        return _check_folder(source)
    raise _not_evidence(source)


def _check_bundle(path: Path) -> Checked:
    files = read_bundle(path)
    if not files.keys() & {MANIFEST, REPORT}:
        raise _not_evidence(path)
    stored, findings = check_bundle(files, shown_path(path))
    return Checked([stored] if stored else [], findings, [path])


def _check_folder(folder: Path) -> Checked:
    """As the grid's export writes one: a bundle for each run, and a page that no bundle holds the makings of."""
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    bundles, findings = {path: _check_bundle(path) for path in filter(_is_zip, entries)}, Findings()
    for path, checked in bundles.items():
        findings.add(replace(checked.findings, checked=[]), f"{path.name}: ")
    findings.checked.append(f"The hashes, records, rule-based grades and figures of {count(len(bundles), 'export')}.")
    if others := [clip(entry.name) for entry in entries if entry not in bundles]:
        findings.trust(
            "files",
            f"{listing(others, limit=5)}. Go by the scores given here. To check a verdict between runs, ask for the "
            "notebook from evalkit share, and verify that by its name.",
        )
    return Checked([stored for checked in bundles.values() for stored in checked.runs], findings, [folder])


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file() and not path.name.startswith(".")


def _not_evidence(path: Path) -> EvalkitError:
    return EvalkitError(f"{shown_path(path)} is not evidence that can be verified. {_instead_of(path)}")


def _instead_of(path: Path) -> str:
    if (path.parent / MANIFEST).is_file() and path.is_file():
        return f"It is one part of an export. Verify the whole folder: {shown_path(path.parent.absolute())}"
    if (path / RECORD).is_file():
        return "It is a run's own folder, which has no hashes yet. Verify a .zip from run.export or evalkit export."
    if path.is_dir() and (notebooks := sorted(found.name for found in path.glob("*.shared.ipynb"))):
        return f"Name the shared notebook in it: {listing(notebooks, limit=3, last='or')}."
    if path.name.lower().endswith(".shared.html"):
        return f"A shared page is checked against its notebook. Ask for {path.stem}.ipynb, and put it beside the page."
    return _INSTEAD
