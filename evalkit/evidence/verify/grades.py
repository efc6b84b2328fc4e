"""Rechecking the grades of an export from its raw replies."""

import json
from collections import Counter
from collections.abc import Mapping

from evalkit.evidence.redact.local_details import may_be_cleaned
from evalkit.evidence.verify.findings import Findings, place_of
from evalkit.graders.function import Absent
from evalkit.graders.grader_column import graders_for
from evalkit.graders.grading import combined
from evalkit.graders.rating import rating_fault
from evalkit.models.parameters import only
from evalkit.runs.regrade import differing, left_to_a_reader, regrade, rule_based_graders, with_readers
from evalkit.runs.stored import Slot, StoredRun
from evalkit.schema import WITHHELD, CombinedGrade, GradeDetail, GradeEntry, GradeLine, is_reply
from evalkit.types import Case, as_text
from evalkit.validation import figure_keys
from evalkit.wording import clip, count, listing

_COMBINED = tuple(dict.fromkeys(("outcome", "rating", "cause", "grader", *figure_keys(CombinedGrade))))
_DETAILS = figure_keys(GradeDetail)
_WHY_NOT = {
    "judge": "a judge is a model, and verifying calls none",
    "code": "verifying runs no code",
    "function": "it is custom code, and verifying runs none",
    "imported": "another tool gave them",
}


class GradeCheck:
    """Grades every reply again, and sorts what differs into altered evidence and graders that have changed since."""

    def __init__(self, stored: StoredRun, findings: Findings) -> None:
        self._stored, self._findings = stored, findings
        self._graders = rule_based_graders(stored.record)
        self._recorded = {entry["name"]: entry for entry in stored.record.get("graders") or ()}
        self._others = [Absent(entry) for name, entry in self._recorded.items() if name not in self._graders]
        self._scale = stored.scale
        self._faults: list[str] = []
        self._regraded: set[Slot] = set()
        self._skipped: Counter[str] = Counter()
        self._moved: dict[str, list[str]] = {}
        self._withheld = 0
        self._with_readers = with_readers(stored.record)
        self._by_readers = self._unconfirmed = 0
        self._whole = not stored.record["export"]["withheld"]

    def check(self) -> None:
        stored = self._stored
        for case in stored.cases:
            for attempt in range(1, stored.attempts + 1):
                if grade := stored.grades.get((case.id, attempt)):
                    named = len(self._faults)
                    self._check_one(case, attempt, grade)
                    del self._faults[named + 1 :]
                elif stored.record.get("complete") and is_reply(stored.replies.get((case.id, attempt))):
                    self._faults.append(f"{self._place(case, attempt)}: its reply has no grade.")
        self._conclude()

    def _check_one(self, case: Case, attempt: int, grade: GradeLine) -> None:
        place, entries = self._place(case, attempt), {entry["name"]: entry for entry in grade.get("grades") or ()}
        if self._stored.record.get("imported") and not self._graders:  # Another tool has its own way to a verdict.
            self._findings.trust("grades", "The grades, which another tool gave.")
        else:
            whole = combined(list(entries.values()))
            # Which of several failures speaks for a reply is part of how a version grades.
            moved = any(map(self._is_other_release, self._graders))
            if parts := differing(grade, whole, ("outcome", "rating") if moved else _COMBINED):
                self._faults.append(_fault(place, parts[0], grade, whole, "its graders' own entries give"))
            self._unconfirmed += self._whole and bool(differing(grade, whole, (*_COMBINED, "answer", "reason")))
            if problem := rating_fault(grade, self._scale):
                self._faults.append(f"{place}: {problem}")
        if grade.get("withheld") and self._lost_text(case, attempt):
            self._withheld += 1
            return
        self._skipped.update(entries.keys() - self._graders.keys())
        if missing := self._owed(case) - entries.keys():
            self._faults.append(f"{place}: the grade by '{clip(min(missing), 40)}' is missing.")
        reply = self._stored.replies[case.id, attempt]
        fresh = regrade(self._graders, reply, case) if is_reply(reply) else {}
        for name in (name for name in self._graders if name in fresh or name in entries):
            if name in self._with_readers and left_to_a_reader(entries.get(name), fresh.get(name)):
                self._by_readers += 1
                continue
            self._regraded.add((case.id, attempt))
            was: Mapping[str, object] = entries.get(name, {})
            now: Mapping[str, object] = fresh.get(name, {})
            if self._is_other_release(name):
                self._moved.setdefault(name, []).extend([case.id] if differing(was, now, ("passed",)) else [])
            elif parts := differing(was, now):
                self._faults.append(_fault(place, parts[0], was, now, f"the {name} grader gives its reply"))
            if self._whole and was and now and was.get("passed") == now.get("passed"):
                self._unconfirmed += bool(differing(was, now)) or _workings(entries[name]) != _workings(fresh[name])

    def _owed(self, case: Case) -> set[str]:
        """The judges, code and functions that graded this case. Leaving out a fail of theirs would make it a pass."""
        if self._stored.record.get("imported"):
            return set()
        return {grader.name for grader in graders_for(self._others, case)}

    def _lost_text(self, case: Case, attempt: int) -> bool:
        """Whether anything that a grade rests on shows a gap. Calling a grade withheld does not excuse it."""
        record = self._stored.record
        read = [case.to_json(), self._stored.replies[case.id, attempt], record.get("graders")]
        return bool(record["export"]["withheld"]) and shows_a_gap(read)

    def _is_other_release(self, name: str) -> bool:
        """A built-in grader's versions count from 1."""
        then = self._recorded[name].get("version")
        return type(then) is int and then >= 1 and then != self._graders[name].version

    def _place(self, case: Case, attempt: int) -> str:
        return place_of((case.id, attempt), self._stored.attempts)

    def _conclude(self) -> None:
        findings = self._findings
        findings.name_first(self._faults, "grade")
        if self._unconfirmed and not self._faults:
            findings.trust(
                "grades", "The workings of some grades, such as what was read, which come out otherwise here."
            )
        if self._regraded:
            findings.checked.append(f"{_replies(len(self._regraded))} graded again by {listing(self._graders)}.")
        for name, ids in self._moved.items():
            self._tell_of_release(name, ids)
        for name, number in sorted(self._skipped.items()):
            kind = self._recorded[name].get("kind", "") if name in self._recorded else ""
            why = _WHY_NOT.get(kind, "this evalkit can't rebuild it")
            findings.trust("grades", f"{count(number, 'grade')} by '{clip(name, 40)}': {why}.")
        if self._by_readers:
            settled = count(self._by_readers, "unsure grade")
            findings.trust("grades", f"{settled} settled by a reader: that is a model, and verifying calls none.")
        if self._withheld:
            findings.trust("grades", f"The grades of {_replies(self._withheld)}, whose text is withheld.")

    def _tell_of_release(self, name: str, moved: list[str]) -> None:
        then, now = self._recorded[name]["version"], self._graders[name].version
        versions = f"The {name} grader was version {then} and is version {now} here"
        grades = count(len(moved), "grade")
        change = f"With this version, {grades} would change: {listing(dict.fromkeys(moved))}."
        if not moved:
            self._findings.newer_graders.append(f"{versions}. With this version, no grade changes.")
        elif isinstance(then, int) and then > now:  # Anyone can name a version that is still to come.
            self._findings.differences.append(f"{versions}. {change} Upgrade evalkit and verify it again.")
        else:
            self._findings.newer_graders.append(
                f"{versions}, so a grade that differs is no sign of tampering. {change}"
            )
            self._findings.trust("grades", f"{grades} that only version {then} of the {name} grader could confirm.")


def shows_a_gap(value: object) -> bool:
    """Whether an export may have left something out of it."""
    text = as_text(value)
    return WITHHELD.rstrip("]") in text or may_be_cleaned(text)


def _workings(entry: GradeEntry) -> str:
    """What figures are made of beside the verdict: each field's result, and how a stricter reading would go."""
    return json.dumps([entry.get("parts"), only(entry.get("detail") or {}, *_DETAILS)], sort_keys=True)


def _fault(place: str, part: str, stored: Mapping[str, object], fresh: Mapping[str, object], source: str) -> str:
    def said(entry: Mapping[str, object]) -> str:
        value = entry.get(part)
        if part == "unsure":
            return "a doubt" if value else "no doubt"
        if part == "passed":
            return "no verdict" if value is None else "a pass" if value else "a fail"
        return f"no {part}" if value is None else f"the {part} '{clip(as_text(value), 80)}'"

    return f"{place}: the stored grade has {said(stored)}, but {source} {said(fresh)}."


def _replies(number: int) -> str:
    return count(number, "reply", "replies")
