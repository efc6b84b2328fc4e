"""Rechecking the grades of an export from its raw replies."""

from collections import Counter
from collections.abc import Mapping

from evalkit.evidence.redact.local_details import may_be_cleaned
from evalkit.evidence.verify.findings import Findings
from evalkit.graders.grading import combined
from evalkit.graders.rating import rating_fault
from evalkit.runs.regrade import differing, left_to_a_reader, regrade, rule_based_graders, with_readers
from evalkit.runs.stored import Slot, StoredRun
from evalkit.schema import WITHHELD, CombinedGrade, GradeLine, is_reply
from evalkit.types import Case, as_text
from evalkit.validation import figure_keys
from evalkit.wording import clip, count, listing

_COMBINED = tuple(dict.fromkeys(("outcome", "rating", "cause", "grader", *figure_keys(CombinedGrade))))
_MOST_NAMED = 10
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
        self._scale = stored.scale
        self._faults: list[str] = []
        self._regraded: set[Slot] = set()
        self._skipped: Counter[str] = Counter()
        self._moved: dict[str, list[str]] = {}
        self._withheld = 0
        self._with_readers = with_readers(stored.record)
        self._by_readers = 0

    def check(self) -> None:
        stored = self._stored
        for case in stored.cases:
            for attempt in range(1, stored.attempts + 1):
                if grade := stored.grades.get((case.id, attempt)):
                    self._check_one(case, attempt, grade)
                elif stored.record.get("complete") and is_reply(stored.replies.get((case.id, attempt))):
                    self._faults.append(f"{self._place(case, attempt)}: its reply has no grade.")
        self._conclude()

    def _check_one(self, case: Case, attempt: int, grade: GradeLine) -> None:
        place, entries = self._place(case, attempt), {entry["name"]: entry for entry in grade.get("grades") or ()}
        if self._stored.record.get("imported") and not self._graders:  # Another tool has its own way to a verdict.
            self._findings.add(Findings(on_trust=["grades"]))
        else:
            whole = combined(list(entries.values()))
            # Which of several failures speaks for a reply is part of how a version grades.
            moved = any(map(self._is_other_release, self._graders))
            if parts := differing(
                grade,
                whole,
                ("outcome", "rating") if moved else _COMBINED,
            ):
                self._faults.append(_fault(place, parts[0], grade, whole, "its graders' own entries give"))
            if problem := rating_fault(grade, self._scale):
                self._faults.append(f"{place}: {problem}")
        if grade.get("withheld") and self._lost_text(case, attempt):
            self._withheld += 1
            return
        self._skipped.update(entries.keys() - self._graders.keys())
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
