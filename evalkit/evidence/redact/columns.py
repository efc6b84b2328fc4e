"""Leaving text out of a run while every score, interval and criterion stays as it was."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from evalkit.analysis.slices import slice_columns
from evalkit.errors import EvalkitError
from evalkit.evidence.redact.lines import Line, without_text
from evalkit.evidence.redact.options import Withhold, text_of
from evalkit.evidence.redact.quotations import Scrubber
from evalkit.evidence.redact.values import CaseScrubber, Redactor, Secret
from evalkit.runs.stored import StoredRun
from evalkit.schema import (
    WITHHELD,
    CriterionSettings,
    GraderRecord,
    HarnessRecord,
    Record,
    SampleStep,
    SelectionRecord,
    StrataMix,
)
from evalkit.types import CORE_COLUMNS, Attachment, Case, as_text, holding_column
from evalkit.wording import count, listing


class Withholder:
    """Applies one choice to one run. `redactor` knows the redacted values of every case, also in other runs."""

    def __init__(self, stored: StoredRun, withhold: Withhold, redactor: Redactor) -> None:
        self._stored, self._withhold, self._redactor = stored, withhold, redactor
        self._cases = {case.id: case for case in stored.cases}
        self._redacted = {column for case in stored.cases for column in withhold.columns(case)}
        self._blanked = {case.id for case in stored.cases if withhold.blanks(case)}
        self._scrubbers: dict[tuple[Secret, ...], CaseScrubber] = {}
        self._aliases: dict[tuple[str, str], str] = {}
        self._named, self._summed = self._read_by_criteria() if self._redacted or self._blanked else (set(), set())
        self._nested = {name for name in (*(name for name, _ in self._named), *self._summed) if "." in name}
        self._categories = self._repeated_values() if self._blanked and not withhold.scores_only else set()

    def sentences(self) -> list[str]:
        """What is withheld, in words. Empty if nothing is."""
        sentences = []
        if self._withhold.scores_only:
            sentences.append("The text of every case, example and reply, and every column that no criterion reads.")
        elif self._blanked:
            sentences.append(f"The text of {count(len(self._blanked), 'held-out case')} and of the replies to them.")
        if self._redacted:
            columns = listing(sorted(self._redacted), quote=True, limit=len(self._redacted))
            sentences.append(f"The text of {columns}, also where it was recognised elsewhere.")
        return sentences

    def run(self) -> StoredRun:
        stored = self._stored
        return replace(
            stored,
            record=self._record(),
            cases=[self._case(case, blank=case.id in self._blanked) for case in stored.cases],
            replies={slot: self._line(line) for slot, line in stored.replies.items()},
            grades={slot: self._line(line) for slot, line in stored.grades.items()},
            calls=[self._line(line) for line in stored.calls if line["case_id"] in self._cases],
            reviews=list(map(self._line, stored.reviews)),
        )

    def _scrub(self, case: Case) -> CaseScrubber:
        secrets = tuple(self._withhold.secrets(case))
        if secrets not in self._scrubbers:
            self._scrubbers[secrets] = self._redactor.in_case(secrets)
        return self._scrubbers[secrets]

    def _case(self, case: Case, *, blank: bool) -> Case:
        scrub = self._scrub(case)

        def value(column: str, original: Any) -> Any:
            if column == "holdout" or (original is None and not self._hides_blanks(case, column)):
                return original
            if column in self._redacted or (blank and (column, as_text(original)) not in self._categories):
                return self._stand_in(case, column, original)
            if column in self._summed or self._is_named(column, original):
                return original
            scrubbed = scrub.within(original) if column == "input" else scrub.throughout(original)
            return (
                self._stand_in(case, column, original) if scrubbed != original and _is_group(case, column) else scrubbed
            )

        core = {column: value(column, getattr(case, column)) for column in CORE_COLUMNS[1:]}
        if isinstance(core["choices"], str):
            core["choices"] = [WITHHELD]
        files = {
            column: replace(file, name=scrub(file.name))
            for column, file in case.files.items()
            if not (blank or column in self._redacted or scrub(text_of(file)) != text_of(file))
        }
        hidden = {column: Attachment(WITHHELD, file.media_type, file.digest) for column, file in case.files.items()}
        fields = {column: value(column, original) for column, original in case.fields.items()}
        for name in sorted(self._nested):  # What a criterion reads within a withheld column stands alone.
            holder = holding_column(case, name)
            if holder in case.fields and holder != name and fields[holder] != case.fields[holder]:
                fields[name] = None if case.get(name) is None else self._stand_in(case, name, case.get(name))
        return replace(case, **core, fields=fields, files=hidden | files)

    def _hides_blanks(self, case: Case, column: str) -> bool:
        """That a diagnosis is filled in says something too, and would make a slice. A figure may rest on it, though."""
        is_read = _is_group(case, column) or any(holding_column(case, name) == column for name, _ in self._named)
        return column in self._redacted and column in case.fields and not is_read

    def _stand_in(self, case: Case, column: str, original: Any) -> Any:
        """Keeps what the figures rest on: which cases form a group, and which a criterion covers."""
        if column in self._summed:
            return original
        if isinstance(original, list) and self._is_named(column, original):
            return [self._stand_in(case, column, item) for item in original]
        if self._is_named(column, original):
            return self._alias(column, _folded(original)) if self._is_redacted(column) else original
        return self._alias(column, as_text(original)) if _is_group(case, column) else WITHHELD

    def _is_redacted(self, column: str) -> bool:
        return column in self._redacted or holding_column(self._stored.cases[0], column) in self._redacted

    def _column(self, name: str) -> str:
        """A dotted name stands for itself."""
        return self._stored.cases[0].column(name) or name

    def _is_named(self, column: str, value: object) -> bool:
        return any((column, _folded(item)) in self._named for item in (value if isinstance(value, list) else [value]))

    def _alias(self, column: str, value: str) -> str:
        return self._aliases.setdefault((column, value), f"[withheld {len(self._aliases) + 1}]")

    def _line(self, line: Line) -> Line:
        case = self._cases[line["case_id"]]
        return without_text(line, None if case.id in self._blanked else self._scrub(case))

    def _record(self) -> Record:
        record, scrub = self._stored.record.copy(), self._redactor.in_case(())
        record["objective"] = scrub.within(record.get("objective"))
        record["system_prompt"] = scrub.within(record.get("system_prompt"))
        record["warnings"] = scrub.within(record.get("warnings") or [])
        if "prompt_name" in record:
            record["prompt_name"] = scrub.within(record["prompt_name"])
        record["harness"] = self._harness(record["harness"].copy(), scrub)
        if app := ((record.get("model") or {}).get("settings") or {}).get("settings"):
            settings = record["model"]["settings"] | {"settings": scrub.within(app)}
            record["model"] = record["model"] | {"settings": settings}
        if scale := record.get("scale"):
            record["scale"] = scale | {"levels": scrub.within(scale["levels"])}
        if graders := record.get("graders"):
            record["graders"] = [self._grader(grader, scrub) for grader in graders]
        if self._blanked and record["warnings"]:
            hidden = Scrubber([case.input, case.expected] for case in self._stored.cases if case.id in self._blanked)
            record["warnings"] = list(map(hidden, record["warnings"]))
        if selection := (record.get("task_set") or {}).get("selection"):
            record["task_set"] = record["task_set"] | {"selection": self._selection(selection.copy(), scrub)}
        return with_criteria(record, self._criterion)

    def _harness(self, harness: HarnessRecord, scrub: CaseScrubber) -> HarnessRecord:
        harness["prompt"] = scrub.within(harness.get("prompt"))
        if tools := harness.get("tools"):
            harness["tools"] = scrub.within(tools)
        if examples := harness.get("examples"):
            shown = (Case.from_json(example, self._stored.cases[0].roles) for example in examples)
            harness["examples"] = [self._case(case, blank=self._withhold.scores_only).to_json() for case in shown]
        return harness

    def _grader(self, grader: GraderRecord, scrub: CaseScrubber) -> GraderRecord:
        options = scrub.within(grader.get("options") or {})
        if self._blanked and options.get("labels"):  # By default, these are the expected values themselves.
            options["labels"] = [WITHHELD]
        return grader | {"options": options}

    def _selection(self, selection: SelectionRecord, scrub: CaseScrubber) -> SelectionRecord:
        """Strata and filters are named by their column's values."""

        def is_open(part: SampleStep | StrataMix) -> bool:
            return not any(self._blanked or self._is_redacted(self._column(name)) for name in part.get("by") or ())

        def wanted(name: str, values: object) -> object:
            is_hidden = self._withhold.scores_only or self._is_redacted(self._column(name))
            return WITHHELD if is_hidden else scrub.throughout(values)

        def shown(step: SampleStep) -> SampleStep:
            step = step.copy()
            if not is_open(step):
                del step["by"]
                step.pop("strata", None)
            if where := step.get("where"):
                step["where"] = {name: wanted(name, values) for name, values in where.items()}
            return step

        if "mix" in selection and not is_open(selection["mix"]):
            del selection["mix"]
        if "samples" in selection:
            selection["samples"] = list(map(shown, selection["samples"]))
        if "holdout" in selection:
            selection["holdout"] = shown(selection["holdout"])
        if "about" in selection:
            selection["about"] = scrub.within(selection["about"])
        return selection

    def _criterion(self, settings: CriterionSettings) -> CriterionSettings:
        def shown(name: str, wanted: object) -> object:
            column = self._column(name)
            if isinstance(wanted, list):
                return [shown(name, item) for item in wanted]
            return self._alias(column, _folded(wanted)) if self._is_redacted(column) and wanted else wanted

        where = {name: shown(name, wanted) for name, wanted in (settings.get("where") or {}).items()}
        return settings | {"where": where} if where else settings

    def _read_by_criteria(self) -> tuple[set[tuple[str, str]], set[str]]:
        """The (column, value) pairs that criteria name, and the columns that they add up."""
        criteria, column_of = self._stored.record.get("criteria_settings") or (), self._column
        named = {
            (column_of(name), _folded(value))
            for criterion in criteria
            for name, wanted in (criterion.get("where") or {}).items()
            for value in (wanted if isinstance(wanted, list) else [wanted])
        }
        summed = {column_of(criterion["column"]) for criterion in criteria if criterion.get("column")}
        if clash := set(filter(self._is_redacted, summed)):
            raise EvalkitError(
                f"A criterion adds up the column {listing(clash, quote=True)}, so it can't be redacted. "
                "Leave it in, or run the workload without that criterion, which costs nothing."
            )
        return named, summed

    def _repeated_values(self) -> set[tuple[str, str]]:
        """Categories such as a language. They say little about a held-out case, and its slices need them."""
        cases, model = self._stored.cases, self._stored.record.get("model") or {}
        replies = (model.get("settings") or {}).get("recorded")
        private = {*CORE_COLUMNS, *self._stored.prompt_columns, cases[0].column(str(replies))}
        columns = [column for column in slice_columns(cases) if not {column, column.partition(".")[0]} & private]
        counts = Counter((column, as_text(case.get(column))) for case in cases for column in columns)
        # Another model's replies, say, would give the answers away.
        answers = {_folded(case.expected) for case in cases}
        private = {column for column, value in counts if _folded(value) in answers}
        return {pair for pair, number in counts.items() if 1 < number < len(cases) and pair[0] not in private}


def with_criteria(record: Record, change: Callable[[CriterionSettings], CriterionSettings]) -> Record:
    """With each criterion changed, both as it stands and as it first stood."""
    return record | {
        "criteria_settings": list(map(change, record["criteria_settings"])),
        "first_criteria_settings": list(map(change, record.get("first_criteria_settings", ()))),
    }


def _is_group(case: Case, column: str) -> bool:
    return "group" in case.roles and case.column(case.roles["group"]) == column


def _folded(value: object) -> str:
    """As a criterion compares values."""
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value).strip().casefold()
