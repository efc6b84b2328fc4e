"""A run as it leaves this computer: with its people's grades, without what is withheld, under an id to quote."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from evalkit.analysis.other_runs import tried_beside
from evalkit.analysis.results import record_results
from evalkit.analysis.rows import reviewed_rows
from evalkit.analysis.score import score_of
from evalkit.evidence.bundle import build_fingerprint, evidence_files, export_id, run_in
from evalkit.evidence.redact.columns import Withhold, Withholder, text_of
from evalkit.evidence.redact.local_details import clean, clean_all, protect_key_of
from evalkit.evidence.redact.quotations import Scrubber
from evalkit.files import now
from evalkit.runs.regrade import differing, regrade, rule_based_graders
from evalkit.runs.reviews import applicable_reviews, reply_fingerprint, subject_in, subjects
from evalkit.runs.stored import Slot, StoredRun, case_fingerprint, is_reply, slot_of
from evalkit.runs.usage import usage_of
from evalkit.types import Case, Json
from evalkit.version import installed_version

_CLEANED = "A key, the home folder's path or this computer's name, where one appeared."
_SHORTEST_TELLING_ID = 4


def freeze_all(runs: Sequence[StoredRun], withhold: Withhold, known_cases: Iterable[Case] = ()) -> list[StoredRun]:
    """Freeze runs together, so that a case is the same in two of them exactly if it was before.

    `known_cases` are others whose redacted values must not be quoted either.
    """
    cases = [*(case for stored in runs for case in stored.cases), *known_cases]
    withhold.check(cases)
    freezer = _Freezer(withhold, cases)
    return list(map(freezer.freeze, runs))


class _Freezer:
    def __init__(self, withhold: Withhold, cases: Sequence[Case]) -> None:
        self._withhold = withhold
        self._scrubber = Scrubber(map(withhold.secrets, cases))
        self._variants: dict[tuple[str, str], list[str]] = {}
        self._new_ids: dict[str, str] = {}
        self._hides_ids = any(
            "id" in withhold.columns(case)
            or (len(case.id) >= _SHORTEST_TELLING_ID and self._scrubber.mentioned_in(case.id))
            for case in cases
        )

    def freeze(self, stored: StoredRun) -> StoredRun:
        earlier = stored.record.get("export") or {}
        original = _as_it_stands(stored)
        protect_key_of(stored.record)
        withholder = Withholder(original, self._withhold, self._scrubber)
        withheld = withholder.sentences()
        frozen = withholder.run() if withheld else original
        if cleaned := _cleaned(frozen):
            frozen, withheld = cleaned, [*withheld, _CLEANED]
        if withheld:
            frozen = self._kept_apart(original, frozen)
            frozen = replace(frozen, reviews=_tied_again(original, frozen), grades=_marked(original, frozen))
        export = {"tried": tried_beside(stored) or earlier.get("tried")}
        frozen = replace(frozen, record=frozen.record | {"export": export})
        if self._hides_ids:
            frozen, withheld = self._renamed(frozen), [*withheld, "The cases' ids."]
        return _sealed(frozen, list(dict.fromkeys([*earlier.get("withheld", ()), *withheld])))

    def _kept_apart(self, original: StoredRun, frozen: StoredRun) -> StoredRun:
        """Number the texts that differed until they were withheld. Pairing and people's grades go by the text."""
        before, after = original.prompt_columns, frozen.prompt_columns
        cases = []
        for old, new in zip(original.cases, frozen.cases, strict=True):
            mark = self._variant(new.id, case_fingerprint(new, after), case_fingerprint(old, before))
            cases.append(replace(new, input=new.input_text + mark) if mark else new)
        replies = dict(frozen.replies)
        for slot, line in frozen.replies.items():
            if is_reply(line):
                mark = self._variant(slot[0], reply_fingerprint(line), reply_fingerprint(original.replies[slot]))
                replies[slot] = line | {"text": line["text"] + mark}
        return replace(frozen, cases=cases, replies=replies)

    def _variant(self, case_id: str, shown: str, original: str) -> str:
        seen = self._variants.setdefault((case_id, shown), [])
        if original not in seen:
            seen.append(original)
        return f" [version {place + 1}]" if (place := seen.index(original)) else ""

    def _renamed(self, frozen: StoredRun) -> StoredRun:
        def new(case_id: str) -> str:
            return self._new_ids.setdefault(case_id, f"case-{len(self._new_ids) + 1}")

        def lines(found: Iterable[Json]) -> list[Json]:
            return [line | {"case_id": new(line["case_id"])} for line in found]

        def listed(part: Json, *keys: str) -> Json:
            return part | {key: list(map(new, part[key])) for key in keys if key in part}

        cases = [replace(case, id=new(case.id)) for case in frozen.cases]
        record, tried = dict(frozen.record), frozen.record["export"]["tried"]
        record["export"] = {"tried": tried and listed(tried, "removed", "relabelled", "reworded")}
        record["warnings"] = list(map(Scrubber(self._new_ids), record.get("warnings") or ()))
        for key in ("criteria_settings", "first_criteria_settings"):
            record[key] = [listed(settings, "must_pass") for settings in record.get(key) or ()]
        replies, grades = (_by_slot(lines(part.values())) for part in (frozen.replies, frozen.grades))
        return StoredRun(record, cases, replies, grades, lines(frozen.calls), reviews=lines(frozen.reviews))


def _as_it_stands(stored: StoredRun) -> StoredRun:
    """With the people's grades that apply now. A run that was killed never wrote its usage."""
    record = {key: value for key, value in stored.record.items() if key != "export"}
    record |= {"complete": stored.complete, "usage": record.get("usage") or usage_of(stored)}
    record["deviations"] = [*stored.damage, *(record.get("deviations") or ())]
    slots = set(stored.slots)
    replies = {slot: line for slot, line in stored.replies.items() if slot in slots}
    grades = {slot: line for slot, line in stored.grades.items() if slot in slots}
    return StoredRun(record, stored.cases, replies, grades, stored.calls, reviews=applicable_reviews(stored))


def _cleaned(stored: StoredRun) -> StoredRun | None:
    """None if there was nothing to clean."""
    lines = [list(stored.replies.values()), list(stored.grades.values()), stored.calls, stored.reviews]
    parts: list[Any] = [stored.record, [case.to_json() for case in stored.cases], *lines]
    cleaned = clean_all(parts)
    texts = {file.digest: text_of(file) for case in stored.cases for file in case.files.values()}
    telling = {name for name, text in texts.items() if clean(text) != text}
    if cleaned is parts and not telling:
        return None
    record, case_lines, replies, grades, calls, reviews = cleaned
    files = (file for case in stored.cases for file in case.files.values() if file.digest not in telling)
    contents = {file.digest: file.content for file in files if file.content is not None}
    cases = [Case.from_json(line, case.roles, contents) for line, case in zip(case_lines, stored.cases, strict=True)]
    return StoredRun(record, cases, _by_slot(replies), _by_slot(grades), calls, reviews=reviews)


def _by_slot(lines: Iterable[Json]) -> dict[Slot, Json]:
    return {slot_of(line): line for line in lines}


def _tied_again(original: StoredRun, frozen: StoredRun) -> list[Json]:
    """A person's grade names its case and reply by their hashes, which withholding has changed."""
    ids = {line["case_id"] for line in original.reviews}
    before, after = subjects(original, ids), subjects(frozen, ids)
    moved = {subject: after[slot] for slot, subject in before.items()}
    return [
        line | dict(zip(("case_id", "case", "reply"), moved[subject_in(line)], strict=True)) for line in frozen.reviews
    ]


def _marked(original: StoredRun, frozen: StoredRun) -> dict[Slot, Json]:
    """Mark each grade that no longer follows from what is left of its case and reply."""
    graders, cases = rule_based_graders(frozen.record), {case.id: case for case in frozen.cases}
    by_rule, grades = rule_based_graders(original.record), dict(frozen.grades)
    # One mark would match another, which is no check at all.
    without_answer = {case.id for case in original.cases if case.expected != cases[case.id].expected}
    for slot, grade in frozen.grades.items():
        fresh = regrade(graders, frozen.replies[slot], cases[slot[0]])
        entries = {entry["name"]: entry for entry in grade.get("grades", ()) if entry["name"] in by_rule}
        follows = entries.keys() == fresh.keys() and not any(differing(entries[name], fresh[name]) for name in fresh)
        if not follows or (entries and slot[0] in without_answer):
            grades[slot] = grade | {"withheld": True}
        if frozen.replies[slot]["text"] != original.replies[slot]["text"] and grade.get("grades"):
            grades[slot] = grades[slot] | {"grades": list(map(_without_span, grade["grades"]))}
    return grades


def _without_span(entry: Json) -> Json:
    """The part of the reply that was read has moved, and the review would highlight other words."""
    return entry | {"detail": {key: value for key, value in (entry.get("detail") or {}).items() if key != "span"}}


def _sealed(frozen: StoredRun, withheld: list[str]) -> StoredRun:
    """Read back from its own files, so that whatever is drawn from it can be drawn again by a recipient."""
    frozen.sealed = True
    export = {
        "id": "",
        "time": now(),
        "evalkit": installed_version(),
        "build": build_fingerprint(),
        "score": score_of(reviewed_rows(frozen, frozen.reviews)),
        "withheld": withheld,
        **frozen.record["export"],
    }
    frozen.record = frozen.record | record_results(frozen) | {"export": export}
    files = evidence_files(frozen)
    sealed = run_in(files, "The export")
    sealed.record["export"]["id"] = export_id(sealed.record, files)
    return sealed
