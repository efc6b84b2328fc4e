"""Rechecking one bundle. Causes come before what follows from them, and checking stops at the first that differs."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from evalkit.analysis.results import record_results
from evalkit.analysis.rows import current_rows, grader_rows
from evalkit.analysis.score import score_of
from evalkit.analysis.slices import slice_scores
from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import MANIFEST, REPORT, build_fingerprint, export_id, read_manifest
from evalkit.evidence.export import bundle_report
from evalkit.evidence.received_run import distrusting, open_run
from evalkit.evidence.verify.costs import check_costs
from evalkit.evidence.verify.display import compare_display
from evalkit.evidence.verify.figures import compare_figures
from evalkit.evidence.verify.findings import Findings
from evalkit.evidence.verify.grades import GradeCheck
from evalkit.evidence.verify.hashes import check_hashes
from evalkit.evidence.verify.record import check_record
from evalkit.hashing import digest_bytes
from evalkit.runs.reviews import REVIEWS, applicable_reviews
from evalkit.runs.stored import CALLS, CASES, GRADES, RECORD, REPLIES, StoredRun, slot_of
from evalkit.runs.usage import usage_of
from evalkit.schema import Manifest
from evalkit.version import NewerFormat
from evalkit.wording import clip, count, listing


def check_bundle(files: Mapping[str, bytes], what: str) -> tuple[StoredRun | None, Findings]:
    """The run, unless it is too damaged to open, and what was found."""
    findings = Findings()
    manifest = read_manifest(files, what)
    check_hashes(files, manifest, findings)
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
    """A changed hash says only where, so the data is still searched for what the change does."""
    same_build = findings.display_checked = stored.record["export"].get("build") == build_fingerprint()
    found = Findings()
    found.until_one_differs(
        lambda: _check_lines(stored, files, found),
        lambda: check_record(stored, found),
        lambda: GradeCheck(stored, found).check(),
        lambda: _check_people(stored, found),
        lambda: check_costs(stored, found),
        lambda: _check_figures(stored, found, same_build=same_build),
    )
    findings.add(found)
    if same_build and not findings.differences:
        findings.add(compare_display(REPORT, files.get(REPORT, b"").decode("utf-8", "replace"), bundle_report(stored)))
        findings.checked.append(f"{REPORT} was drawn again and compared.")
    if not findings.differences:
        _check_export_id(stored, files, manifest, findings)
        _tell_of_other_files(stored, files, findings)


def _tell_of_other_files(stored: StoredRun, files: Mapping[str, bytes], findings: Findings) -> None:
    """A hash in the manifest does not make a file true. Attachments go by content, since their endings vary."""
    attached = {file.digest for case in stored.cases for file in case.files.values()}
    unread = files.keys() - {RECORD, CASES, REPLIES, GRADES, CALLS, REVIEWS, REPORT, MANIFEST}
    if others := sorted(name for name in unread if digest_bytes(files[name]) not in attached):
        findings.trust("files", f"Files that are no part of the run: {listing(map(clip, others), limit=5)}.")


def _check_lines(stored: StoredRun, files: Mapping[str, bytes], findings: Findings) -> None:
    """A reader passes over lines that it can't use, but an export never has any."""
    findings.differences += stored.damage[:1]
    for name, used in ((REPLIES, stored.replies), (GRADES, stored.grades)):
        lines, placed = files.get(name, b"").splitlines(), used.keys() & stored.slots
        if len(lines) != len(placed) and not findings.differences:
            spare = Counter(slot_of(json.loads(line)) for line in lines if line.strip()) - Counter(placed)
            strays = dict.fromkeys(clip(case_id, 40) for case_id, _ in spare)
            cases = f", for case {listing(strays, limit=3)}" if strays else ""
            findings.differences.append(
                f"{name} has {count(len(lines) - len(placed), 'line')} with no place in the run{cases}."
            )


def _check_people(stored: StoredRun, findings: Findings) -> None:
    applying = applicable_reviews(stored)
    if len(applying) < len(stored.reviews):
        cases = {line["case_id"] for line in stored.reviews} - {line["case_id"] for line in applying}
        reviews = count(len(stored.reviews) - len(applying), "review")
        named = f": case {listing(map(clip, sorted(cases)), limit=3)}" if cases else ""
        findings.differences.append(f"{reviews} by people no longer match their case or reply{named}.")
    opinions = [row.people for row in current_rows(stored) if row.people]
    if graded := sum(bool(people.verdicts) for people in opinions):
        replies = count(graded, "reply", "replies")
        findings.trust("grades", f"People's grades of {replies}, which count as they were given.")
    score = stored.record["export"]["score"]
    if "corrected" in score:
        grades = count(score.get("blind_grades", 0), "blind grade")
        findings.trust("grades", f"That the {grades} behind the corrected score were drawn and given blind.")
    elif blind := sum(bool(people.blind) for people in opinions):
        findings.trust("grades", f"People's blind grades of {count(blind, 'reply', 'replies')}.")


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
    findings.checked.append(f"The score, slices, criteria and usage in {RECORD} were recomputed.")


def _check_export_id(
    stored: StoredRun, files: Mapping[str, bytes], manifest: Manifest | None, findings: Findings
) -> None:
    export = stored.record["export"]
    if (now := export_id(files)) != export["id"]:
        findings.differences.append(f"These are not the files of export {export['id']}: their id would be {now}.")
    elif manifest:
        stated = {"export": export["id"], "run": stored.id, "withheld": export["withheld"]}
        findings.add(compare_figures(MANIFEST, {key: manifest.get(key) for key in stated}, stated))
