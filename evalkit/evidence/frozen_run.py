"""A run as it leaves this computer: with its people's grades, without what is withheld, under an id to quote."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from evalkit.analysis.other_runs import tried_beside
from evalkit.analysis.results import record_results
from evalkit.analysis.rows import reviewed_rows
from evalkit.analysis.score import score_of
from evalkit.evidence.bundle import build_fingerprint, evidence_files, export_id, run_in
from evalkit.evidence.redact.blanked import BlankedText
from evalkit.evidence.redact.columns import Withholder, with_criteria
from evalkit.evidence.redact.lines import Line
from evalkit.evidence.redact.local_details import clean, clean_all
from evalkit.evidence.redact.options import Withhold, text_of
from evalkit.evidence.redact.quotations import Scrubber
from evalkit.evidence.redact.values import Redactor
from evalkit.files import now
from evalkit.models.keys import protect_keys_of
from evalkit.runs.draws import draws_of
from evalkit.runs.regrade import differing, left_to_a_reader, regrade, rule_based_graders
from evalkit.runs.reviews import applicable_reviews, reply_fingerprint, subject_in, subjects
from evalkit.runs.stored import Slot, StoredRun, case_fingerprint, slot_of
from evalkit.runs.usage import usage_of
from evalkit.schema import WITHHELD, CriterionSettings, GradeEntry, GradeLine, ReviewLine, TriedRecord, is_reply
from evalkit.types import Case
from evalkit.version import installed_version

_CLEANED = "A key, the home folder's path or this computer's name, where one appeared."
_QUOTED = "Held-out text, where a reviewer quoted it."
_SHORTEST_TELLING_ID = 4


def freeze_all(
    runs: Sequence[StoredRun], withhold: Withhold, redactor: Redactor | None = None, blanked: BlankedText | None = None
) -> list[StoredRun]:
    """Freeze runs together, so that a case is the same in two of them exactly if it was before.

    `redactor` and `blanked` may know of more cases than these runs hold.
    """
    cases = [case for stored in runs for case in stored.cases]
    freezer = _Freezer(withhold, cases, redactor or withhold.redactor(cases), blanked or BlankedText(withhold, runs))
    return list(map(freezer.freeze, runs))


class _Freezer:
    def __init__(self, withhold: Withhold, cases: Sequence[Case], redactor: Redactor, blanked: BlankedText) -> None:
        self._withhold, self._redactor, self._blanked = withhold, redactor, blanked
        self._variants: dict[tuple[str, str], list[str]] = {}
        self._new_ids: dict[str, str] = {}
        self._hides_ids = any(
            "id" in withhold.columns(case)
            or (len(case.id) >= _SHORTEST_TELLING_ID and redactor.is_given_away(case.id, withhold.secrets(case)))
            for case in cases
        )

    def freeze(self, stored: StoredRun) -> StoredRun:
        earlier = stored.record.get("export")
        original = _as_it_stands(stored)
        protect_keys_of(stored.record["model"])
        withholder = Withholder(original, self._withhold, self._redactor)
        withheld = withholder.sentences()
        frozen = withholder.run() if withheld else original
        if (reviews := list(map(self._without_quotations, frozen.reviews))) != frozen.reviews:
            frozen, withheld = replace(frozen, reviews=reviews), [*withheld, _QUOTED]
        if cleaned := _cleaned(frozen):
            frozen, withheld = cleaned, [*withheld, _CLEANED]
        if withheld:
            frozen = self._kept_apart(original, frozen)
            frozen = replace(frozen, reviews=_tied_again(original, frozen), grades=_marked(original, frozen))
        tried = tried_beside(stored) or (earlier.get("tried") if earlier else None)
        if self._hides_ids:
            frozen, tried = self._renamed(frozen, tried)
            withheld = [*withheld, "The cases' ids."]
        return _sealed(frozen, list(dict.fromkeys([*(earlier["withheld"] if earlier else ()), *withheld])), tried)

    def _without_quotations(self, line: ReviewLine) -> ReviewLine:
        """A note on an open case may quote one that is held out."""
        line = line.copy()
        if (note := line.get("note")) and note != WITHHELD:
            line["note"] = self._blanked.sentences(note)
        if tags := line.get("tags"):
            line["tags"] = list(map(self._blanked.sentences, tags))
        return line

    def _kept_apart(self, original: StoredRun, frozen: StoredRun) -> StoredRun:
        """Number the texts that differed until they were withheld. Pairing and people's grades go by the text."""
        before, after = original.prompt_columns, frozen.prompt_columns
        cases = []
        for old, new in zip(original.cases, frozen.cases, strict=True):
            mark = self._variant(new.id, case_fingerprint(new, after), case_fingerprint(old, before))
            cases.append(replace(new, input=new.input_text + mark) if mark else new)
        replies = dict(frozen.replies)
        for slot, line in frozen.replies.items():
            if is_reply(line) and is_reply(whole := original.replies[slot]):
                mark = self._variant(slot[0], reply_fingerprint(line), reply_fingerprint(whole))
                replies[slot] = line | {"text": line["text"] + mark}
        return replace(frozen, cases=cases, replies=replies)

    def _variant(self, case_id: str, shown: str, original: str) -> str:
        seen = self._variants.setdefault((case_id, shown), [])
        if original not in seen:
            seen.append(original)
        return f" [version {place + 1}]" if (place := seen.index(original)) else ""

    def _new_id(self, case_id: str) -> str:
        return self._new_ids.setdefault(case_id, f"case-{len(self._new_ids) + 1}")

    def _renamed(self, frozen: StoredRun, tried: TriedRecord | None) -> tuple[StoredRun, TriedRecord | None]:
        def renamed(line: Line) -> Line:
            line = copy(line)
            line["case_id"] = self._new_id(line["case_id"])
            return line

        def criterion(settings: CriterionSettings) -> CriterionSettings:
            ids = settings.get("must_pass")
            return settings | {"must_pass": list(map(self._new_id, ids))} if ids else settings

        cases = [replace(case, id=self._new_id(case.id)) for case in frozen.cases]
        if tried := copy(tried):  # Before the warnings, which may name a case that was removed.
            for change in ("removed", "relabelled", "reworded"):
                tried[change] = list(map(self._new_id, tried[change]))
        record = frozen.record | {"warnings": list(map(Scrubber(self._new_ids), frozen.record.get("warnings") or ()))}
        record = with_criteria(record, criterion)
        replies = {slot_of(line): line for line in map(renamed, frozen.replies.values())}
        grades = {slot_of(line): line for line in map(renamed, frozen.grades.values())}
        calls, reviews = list(map(renamed, frozen.calls)), list(map(renamed, frozen.reviews))
        return StoredRun(record, cases, replies, grades, calls, reviews=reviews), tried


def _as_it_stands(stored: StoredRun) -> StoredRun:
    """With the people's grades that apply now. A run that was killed never wrote its usage."""
    record = stored.record | {"complete": stored.complete, "usage": stored.record.get("usage") or usage_of(stored)}
    record.pop("export", None)
    record["deviations"] = [*stored.damage, *(record.get("deviations") or ())]
    slots = set(stored.slots)
    replies = {slot: line for slot, line in stored.replies.items() if slot in slots}
    grades = {slot: line for slot, line in stored.grades.items() if slot in slots}
    return StoredRun(record, stored.cases, replies, grades, stored.calls, reviews=applicable_reviews(stored))


def _cleaned(stored: StoredRun) -> StoredRun | None:
    """None if there was nothing to clean."""
    lines = list(stored.replies.values()), list(stored.grades.values()), stored.calls, stored.reviews
    parts = (stored.record, [case.to_json() for case in stored.cases], *lines)
    cleaned = clean_all(parts)
    texts = {file.digest: text_of(file) for case in stored.cases for file in case.files.values()}
    telling = {name for name, text in texts.items() if clean(text) != text}
    if cleaned is parts and not telling:
        return None
    record, case_lines, replies, grades, calls, reviews = cleaned
    files = (file for case in stored.cases for file in case.files.values() if file.digest not in telling)
    contents = {file.digest: file.content for file in files if file.content is not None}
    cases = [Case.from_json(line, case.roles, contents) for line, case in zip(case_lines, stored.cases, strict=True)]
    replies_by_slot, grades_by_slot = (
        {slot_of(line): line for line in replies},
        {slot_of(line): line for line in grades},
    )
    return StoredRun(record, cases, replies_by_slot, grades_by_slot, calls, reviews=reviews)


def _tied_again(original: StoredRun, frozen: StoredRun) -> list[ReviewLine]:
    """A person's grade names its case and reply by their hashes, which withholding has changed."""
    ids = {line["case_id"] for line in original.reviews}
    before, after = subjects(original, ids), subjects(frozen, ids)
    moved = {subject: after[slot] for slot, subject in before.items()}
    was, plain = draws_of(original).plain, draws_of(frozen).plain
    lines = (line | {"drawn": plain} if line.get("drawn") == was else line for line in frozen.reviews)
    tied = ((line, moved[subject_in(line)]) for line in lines)
    return [line | {"case_id": case_id, "case": case, "reply": reply} for line, (case_id, case, reply) in tied]


def _marked(original: StoredRun, frozen: StoredRun) -> dict[Slot, GradeLine]:
    """Mark each grade that no longer follows from what is left of its case and reply."""
    graders, cases = rule_based_graders(frozen.record), {case.id: case for case in frozen.cases}
    by_rule, grades = rule_based_graders(original.record), dict(frozen.grades)
    # One mark would match another, which is no check at all.
    without_answer = {case.id for case in original.cases if case.expected != cases[case.id].expected}
    for slot, grade in frozen.grades.items():
        reply = frozen.replies[slot]
        fresh = regrade(graders, reply, cases[slot[0]]) if is_reply(reply) else {}
        entries = {entry["name"]: entry for entry in grade.get("grades", ()) if entry["name"] in by_rule}
        follows = entries.keys() == fresh.keys() and all(
            left_to_a_reader(entries[name], fresh[name]) or not differing(entries[name], fresh[name]) for name in fresh
        )
        if not follows or (entries and slot[0] in without_answer):
            grades[slot] = grade | {"withheld": True}
        if reply.get("text") != original.replies[slot].get("text") and grade.get("grades"):
            grades[slot] = grades[slot] | {"grades": list(map(_without_span, grade["grades"]))}
    return grades


def _without_span(entry: GradeEntry) -> GradeEntry:
    """The part of the reply that was read has moved, and the review would highlight other words."""
    entry = entry.copy()
    entry["detail"] = copy(entry.get("detail") or {})
    entry["detail"].pop("span", None)
    return entry


def _sealed(frozen: StoredRun, withheld: list[str], tried: TriedRecord | None) -> StoredRun:
    """Read back from its own files, so that whatever is drawn from it can be drawn again by a recipient."""
    frozen.sealed = True
    results, record = record_results(frozen), frozen.record.copy()
    record["score"], record["slices"], record["criteria"] = results["score"], results["slices"], results["criteria"]
    record["export"] = {
        "id": "",
        "time": now(),
        "evalkit": installed_version(),
        "build": build_fingerprint(),
        "score": score_of(reviewed_rows(frozen, frozen.reviews)),
        "withheld": withheld,
        "tried": tried,
    }
    frozen.record = record
    files = evidence_files(frozen)
    sealed = run_in(files, "The export")
    sealed.record["export"]["id"] = export_id(files)
    return sealed
