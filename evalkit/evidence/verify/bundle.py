"""Rechecking one bundle: its hashes, its grades, its figures and its report."""

from collections.abc import Mapping
from contextlib import suppress

from evalkit.analysis.results import record_results
from evalkit.analysis.rows import current_rows, grader_rows
from evalkit.analysis.score import score_of
from evalkit.analysis.slices import slice_scores
from evalkit.cases.caseset import CaseSet
from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import MANIFEST, REPORT, build_fingerprint, export_id, read_manifest
from evalkit.evidence.export import bundle_report
from evalkit.evidence.received_run import distrusting, open_run
from evalkit.evidence.verify.display import compare_display
from evalkit.evidence.verify.figures import compare_figures
from evalkit.evidence.verify.findings import Findings
from evalkit.evidence.verify.grades import GradeCheck
from evalkit.hashing import digest_bytes
from evalkit.runs.plan import run_id
from evalkit.runs.reviews import applicable_reviews
from evalkit.runs.stored import GRADES, RECORD, REPLIES, StoredRun
from evalkit.runs.usage import usage_of
from evalkit.schema import Manifest
from evalkit.version import NewerFormat
from evalkit.wording import clip, count, listing


def check_bundle(files: Mapping[str, bytes], what: str) -> tuple[StoredRun | None, Findings]:
    """The run, unless it is too damaged to open, and what was found."""
    findings = Findings()
    manifest = read_manifest(files, what)
    _check_hashes(files, manifest, findings)
    try:
        stored = open_run(files, what)
        if "export" not in stored.record:
            findings.differences.append(f"{RECORD} does not say which export it belongs to.")
            return None, findings
        with distrusting(what):
            _check_run(stored, files, manifest, findings)
    except NewerFormat:
        raise
    except EvalkitError as error:
        findings.differences.append(str(error))
        return None, findings
    return stored, findings


def _check_run(stored: StoredRun, files: Mapping[str, bytes], manifest: Manifest | None, findings: Findings) -> None:
    export = stored.record["export"]
    same_build = findings.display_checked = export.get("build") == build_fingerprint()
    _check_lines(stored, files, findings)
    GradeCheck(stored, findings).check()
    _check_figures(stored, findings, same_build=same_build)
    if same_build:
        findings.add(compare_display(REPORT, files.get(REPORT, b"").decode("utf-8", "replace"), bundle_report(stored)))
    where = f"{RECORD} and {REPORT}" if same_build else RECORD
    findings.checked.append(f"The score, slices, criteria and usage in {where} were recomputed.")
    _check_identity(stored, findings)
    if (now := export_id(files)) != export["id"]:
        findings.differences.append(f"These are not the files of export {export['id']}: their id would be {now}.")
    if manifest:
        stated = {"export": export["id"], "run": stored.id, "withheld": export["withheld"]}
        findings.add(compare_figures(MANIFEST, {key: manifest.get(key) for key in stated}, stated))
    if people := sum(row.by_person for row in current_rows(stored)):
        replies = count(people, "reply", "replies")
        findings.not_rechecked.append(f"People's grades of {replies}, which count as they were given.")
    if "corrected" in export["score"]:
        grades = count(export["score"].get("blind_grades", 0), "blind grade")
        findings.not_rechecked.append(f"That the {grades} behind the corrected score were drawn and given blind.")


def _check_hashes(files: Mapping[str, bytes], manifest: Manifest | None, findings: Findings) -> None:
    if manifest is None:
        findings.differences.append(f"{MANIFEST} is missing or can't be read, so no hash could be checked.")
        return
    listed, present = manifest["files"], files.keys() - {MANIFEST}
    faults = {
        "Missing": listed.keys() - present,
        "Not in the manifest": present - listed.keys(),
        "Changed since the manifest was written": {
            name for name in present & listed.keys() if digest_bytes(files[name]) != listed[name]
        },
    }
    findings.differences += [
        f"{fault}: {listing(map(clip, sorted(names)))}." for fault, names in faults.items() if names
    ]
    findings.checked.append(f"The hashes of {count(len(present), 'file')} were compared with the manifest.")


def _check_lines(stored: StoredRun, files: Mapping[str, bytes], findings: Findings) -> None:
    """A reader passes over lines that it can't use, but an export never has any."""
    findings.differences += stored.damage
    slots = set(stored.slots)
    for name, used in ((REPLIES, stored.replies), (GRADES, stored.grades)):
        if spare := len(files.get(name, b"").splitlines()) - len(slots & used.keys()):
            findings.differences.append(f"{name} has {count(spare, 'line')} with no place in the run.")
    if lapsed := len(stored.reviews) - len(applicable_reviews(stored)):
        findings.differences.append(f"{count(lapsed, 'review')} by people no longer match their case or reply.")


def _check_identity(stored: StoredRun, findings: Findings) -> None:
    """The hashes that the run was given before anyone saw a result. Withholding text changes what they cover."""
    record = stored.record
    if record["export"]["withheld"]:
        findings.not_rechecked.append("The version of the cases, since some text was withheld.")
    elif not record.get("imported"):
        if CaseSet(stored.cases).version != record["task_set"]["version"]:
            findings.differences.append("The cases are not the version that the record names.")
        if not record.get("keys") or not stored.id.startswith(run_id(record, record["keys"])):
            findings.differences.append(f"The record's workload, cases or graders are not those of run {stored.id}.")


def _check_figures(stored: StoredRun, findings: Findings, *, same_build: bool) -> None:
    record, results = stored.record, record_results(stored)
    slices = results["slices"]
    if not same_build:  # It may have sliced by other columns than this build would.
        rows = grader_rows(stored)
        for column in record["slices"].keys() - slices.keys():
            with suppress(EvalkitError):
                slices[column] = slice_scores(stored.cases, rows, column)
    sides = {
        "score": (record["score"], results["score"]),
        "slices": (record["slices"], slices),
        "criteria": (record["criteria"], results["criteria"]),
        "complete": (record["complete"], stored.complete),
        "export.score": (record["export"]["score"], score_of(current_rows(stored))),
        # Another tool's log may give totals that its replies don't.
        **({} if record.get("imported") else {"usage": (record["usage"], usage_of(stored))}),
    }
    stated, fresh = ({name: pair[side] for name, pair in sides.items()} for side in (0, 1))
    findings.add(compare_figures(RECORD, stated, fresh, same_build=same_build))
