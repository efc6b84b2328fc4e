"""Rechecking one bundle: its hashes, its grades, its figures and its report."""

from collections import Counter
from collections.abc import Mapping

from evalkit.analysis.results import record_results
from evalkit.analysis.rows import current_rows
from evalkit.analysis.score import score_of
from evalkit.cases.caseset import CaseSet
from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import MANIFEST, REPORT, build_fingerprint, export_id, read_manifest
from evalkit.evidence.export import bundle_report
from evalkit.evidence.redact.local_details import may_be_cleaned
from evalkit.evidence.untrusted import distrusting, open_run
from evalkit.evidence.verify.findings import Findings
from evalkit.graders.grading import combined
from evalkit.hashing import digest_bytes
from evalkit.runs.exports import WITHHELD
from evalkit.runs.plan import Plan
from evalkit.runs.regrade import differing, regrade, rule_based_graders
from evalkit.runs.reviews import applicable_reviews
from evalkit.runs.stored import GRADES, RECORD, REPLIES, Slot, StoredRun, is_reply
from evalkit.runs.usage import usage_of
from evalkit.types import Case, Json, as_text
from evalkit.version import NewerFormat
from evalkit.wording import clip, count, listing

_MOST_NAMED = 10
_WHY_NOT = {
    "judge": "a judge is a model, and verifying calls none",
    "code": "verifying runs no code",
    "function": "it is custom code, and verifying runs none",
    "imported": "another tool gave them",
}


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


def _check_run(stored: StoredRun, files: Mapping[str, bytes], manifest: Json | None, findings: Findings) -> None:
    export = stored.record["export"]
    strict = export.get("build") == build_fingerprint()
    _check_lines(stored, files, findings)
    _Grades(stored, findings).check()
    _check_figures(stored, findings, strict=strict)
    report = files.get(REPORT, b"").decode("utf-8", "replace")
    findings.compare_display(REPORT, report, bundle_report(stored), html=True, strict=strict)
    findings.checked.append(f"The score, slices, criteria and usage in {RECORD} and {REPORT} were recomputed.")
    _check_identity(stored, findings)
    if (now := export_id(stored.record, files)) != export["id"]:
        findings.differences.append(f"These are not the files of export {export['id']}: their id would be {now}.")
    if manifest:
        stated = {"export": export["id"], "run": stored.id, "withheld": export["withheld"]}
        findings.compare_values(MANIFEST, {key: manifest.get(key) for key in stated}, stated, strict=True)
    if people := sum(row.by_person for row in current_rows(stored)):
        findings.not_rechecked.append(f"People's grades of {_replies(people)}, which count as they were given.")


def _check_hashes(files: Mapping[str, bytes], manifest: Json | None, findings: Findings) -> None:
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
        if not record.get("keys") or not stored.id.startswith(Plan(record, [], [], []).id):
            findings.differences.append(f"The record's workload, cases or graders are not those of run {stored.id}.")


def _check_figures(stored: StoredRun, findings: Findings, *, strict: bool) -> None:
    record = stored.record
    fresh = record_results(stored) | {"usage": usage_of(stored), "complete": stored.complete}
    if record.get("imported"):  # Another tool's log may give totals that its replies don't.
        del fresh["usage"]
    stated, fresh = (_comparable({key: side.get(key) for key in fresh}, strict) for side in (record, fresh))
    stated["export"], fresh["export"] = {"score": record["export"]["score"]}, {"score": score_of(current_rows(stored))}
    findings.compare_values(RECORD, stated, fresh, strict=strict)


def _comparable(results: Json, strict: bool) -> Json:
    slices = {column: {line["slice"]: line for line in lines} for column, lines in (results["slices"] or {}).items()}
    criteria = [line if strict else line["status"] for line in results["criteria"] or ()]
    return results | {"slices": slices, "criteria": criteria}


class _Grades:
    """Grades every reply again, and sorts what differs into altered evidence and graders that have changed since."""

    def __init__(self, stored: StoredRun, findings: Findings) -> None:
        self._stored, self._findings = stored, findings
        self._graders = rule_based_graders(stored.record)
        self._recorded = {entry["name"]: entry for entry in stored.record.get("graders") or ()}
        self._faults: list[str] = []
        self._regraded: set[Slot] = set()
        self._skipped: Counter[str] = Counter()
        self._moved: dict[str, list[str]] = {}
        self._withheld = 0

    def check(self) -> None:
        stored = self._stored
        for case in stored.cases:
            for attempt in range(1, stored.attempts + 1):
                if grade := stored.grades.get((case.id, attempt)):
                    self._check_one(case, attempt, grade)
                elif stored.record.get("complete") and is_reply(stored.replies.get((case.id, attempt))):
                    self._faults.append(f"{self._place(case, attempt)}: its reply has no grade.")
        self._conclude()

    def _check_one(self, case: Case, attempt: int, grade: Json) -> None:
        place, entries = self._place(case, attempt), {entry["name"]: entry for entry in grade.get("grades") or ()}
        if self._stored.record.get("imported") and not self._graders:  # Another tool has its own way to a verdict.
            self._findings.add(Findings(on_trust=["grades"]))
        else:
            whole = combined(list(entries.values()))
            if parts := differing(grade, whole, ("outcome", "cause", "score", "grader")):
                self._faults.append(_fault(place, parts[0], grade, whole, "its graders' own entries give"))
        if grade.get("withheld") and self._lost_text(case, attempt):
            self._withheld += 1
            return
        self._skipped.update(entries.keys() - self._graders.keys())
        fresh = regrade(self._graders, self._stored.replies[case.id, attempt], case)
        for name in (name for name in self._graders if name in fresh or name in entries):
            self._regraded.add((case.id, attempt))
            was, now = entries.get(name, {}), fresh.get(name, {})
            if self._is_other_release(name):
                self._moved.setdefault(name, []).extend([case.id] if differing(was, now, ("passed",)) else [])
            elif parts := differing(was, now):
                self._faults.append(_fault(place, parts[0], was, now, f"the {name} grader gives its reply"))

    def _lost_text(self, case: Case, attempt: int) -> bool:
        """Whether anything that a grade rests on shows a gap. Calling a grade withheld does not excuse it."""
        record = self._stored.record
        read = as_text([case.to_json(), self._stored.replies[case.id, attempt], record.get("graders")])
        return bool(record["export"]["withheld"]) and (WITHHELD.rstrip("]") in read or may_be_cleaned(read))

    def _is_other_release(self, name: str) -> bool:
        """A built-in grader's versions count from 1."""
        then = self._recorded[name].get("version")
        return type(then) is int and then >= 1 and then != self._graders[name].version

    def _place(self, case: Case, attempt: int) -> str:
        return f"Case {clip(case.id, 40)}" + (f", attempt {attempt}" if self._stored.attempts > 1 else "")

    def _conclude(self) -> None:
        findings = self._findings
        findings.differences += self._faults[:_MOST_NAMED]
        if more := len(self._faults[_MOST_NAMED:]):
            findings.differences.append(f"The same goes for {count(more, 'more grade')}.")
        if self._regraded:
            findings.checked.append(f"{_replies(len(self._regraded))} graded again by {listing(self._graders)}.")
        for name, ids in self._moved.items():
            self._tell_of_release(name, ids)
        for name, number in sorted(self._skipped.items()):
            why = _WHY_NOT.get(self._recorded.get(name, {}).get("kind", ""), "this evalkit can't rebuild it")
            findings.trust("grades", f"{count(number, 'grade')} by '{clip(name, 40)}': {why}.")
        if self._withheld:
            findings.trust("grades", f"The grades of {_replies(self._withheld)}, whose text is withheld.")

    def _tell_of_release(self, name: str, moved: list[str]) -> None:
        then, now = self._recorded[name]["version"], self._graders[name].version
        versions = f"The {name} grader was version {then} and is version {now} here"
        grades = count(len(moved), "grade")
        change = f"With this version, {grades} would change: {listing(dict.fromkeys(moved))}."
        if not moved:
            self._findings.newer_graders.append(f"{versions}. With this version, no grade changes.")
        elif then > now:  # Anyone can name a version that is still to come.
            self._findings.differences.append(f"{versions}. {change} Upgrade evalkit and verify it again.")
        else:
            self._findings.newer_graders.append(
                f"{versions}, so a grade that differs is no sign of tampering. {change}"
            )
            self._findings.trust("grades", f"{grades} that only version {then} of the {name} grader could confirm.")


def _fault(place: str, part: str, stored: Json, fresh: Json, source: str) -> str:
    def said(entry: Json) -> str:
        value = entry.get(part)
        if part == "passed":
            return "no verdict" if value is None else "a pass" if value else "a fail"
        return f"no {part}" if value is None else f"the {part} '{clip(as_text(value), 80)}'"

    return f"{place}: the stored grade has {said(stored)}, but {source} {said(fresh)}."


def _replies(number: int) -> str:
    return count(number, "reply", "replies")
