"""One reply, with all that a person needs in order to grade it."""

import json
import re
from collections.abc import Sequence
from typing import Any
from unicodedata import bidirectional

from evalkit.analysis.agreement import detail_of, grade_entries, judges_in
from evalkit.analysis.diffs import field_diff, word_diff
from evalkit.analysis.record_values import shown_time
from evalkit.analysis.rows import Row
from evalkit.analysis.score import CAUSE_WORDS
from evalkit.analysis.transcript import call_step, timeline
from evalkit.graders.judging.rubrics import UNNAMED
from evalkit.graders.reading.thinking import split_thinking
from evalkit.placeholders import option_letter
from evalkit.runs.opinions import Opinions, Reviewer, shown_name
from evalkit.runs.stored import StoredRun
from evalkit.types import CORE_COLUMNS, Case, Json, as_text
from evalkit.wording import count, duration, money
from evalkit.workload.spec import prompt_columns

LONGEST = 12_000
"""Characters of one text that are shown before the reader asks for the rest."""
_MOST_STEPS = 60
_QUOTATION = re.compile(r"(?<!\w)'(.{1,200}?)'(?!\w)")
_LONGEST_WHOLE_MARK = 80
_WORDS = {"pass": "passed", "fail": "failed", "error": "error", "ungraded": "not graded", "pending": "pending"}


class Trimmer:
    """Shortens texts, and remembers whether it had to."""

    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self.trimmed = False

    def __call__(self, value: Any) -> str:
        text = pretty(value)
        if self.limit is None or len(text) <= self.limit:
            return text
        self.trimmed = True
        kept = self.limit // 2
        return f"{text[:kept]}\n[… {count(len(text) - 2 * kept, 'character')} left out …]\n{text[-kept:]}"

    def steps(self, steps: list[Json]) -> list[Json]:
        if self.limit is not None and len(steps) > _MOST_STEPS:
            self.trimmed, kept = True, _MOST_STEPS // 2
            gap = {"role": "…", "text": f"{count(len(steps) - 2 * kept, 'step')} left out"}
            steps = [*steps[:kept], gap, *steps[-kept:]]
        return [step | {name: self(step[name]) for name in ("text", "result") if step.get(name)} for step in steps]


def pretty(value: Any) -> str:
    nested = isinstance(value, dict) and len(as_text(value)) > 60
    return json.dumps(value, ensure_ascii=False, indent=2, default=str) if nested else as_text(value)


def outcome_words(row: Row) -> str:
    return CAUSE_WORDS.get(row.cause, row.cause) if row.cause else _WORDS[row.outcome]


def rubric_of(record: Json) -> list[str]:
    """What the judges were asked, so that a person can grade by the same standard."""
    rubrics = [(judge.get("options") or {}).get("rubric") for judge in judges_in(record)]
    criteria = [item for rubric in rubrics if isinstance(rubric, dict) for item in rubric.items()]
    return [as_text(text) if name == UNNAMED else f"{name}: {text}" for name, text in criteria]


def columns_read(stored: StoredRun) -> list[str]:
    """Those that the prompt or a rubric reads: a person needs to see what the model and the judge saw."""
    read = [*stored.prompt_columns, *prompt_columns("\n".join(rubric_of(stored.record)), None, stored.cases)]
    return [name for name in dict.fromkeys(read) if name not in CORE_COLUMNS]


def reply_detail(
    stored: StoredRun, row: Row, columns: Sequence[str], *, blind: bool = False, limit: int | None = LONGEST
) -> Json:
    """`blind` leaves out all that comes from a grader, and every column but those chosen."""
    trim, case = Trimmer(limit), row.case
    entries = [] if blind else grade_entries(row)
    deciding = next((entry for entry in entries if entry.get("name") == (row.grade or {}).get("grader")), {})
    fields = field_diff(case, deciding)
    others = [name for name in case.fields if name not in columns and name not in case.files and not blind]
    detail = {
        **_case_detail(case, columns, trim),
        **_reply_detail(stored.replies.get(row.slot, {}), detail_of(deciding).get("span"), trim),
        "other_columns": [(name, trim(case.fields[name])) for name in others],
        "fields": [
            field | {"expected": trim(field["expected"]), "got": field["got"] and trim(field["got"])}
            for field in fields
        ],
        "diff": _diff(row) if deciding.get("passed") is False and not fields else [],
        "grades": []
        if blind
        else [_grade(entry, trim, bool(fields) and entry is deciding) for entry in entries] or _bare_grade(row, trim),
    }
    return detail | {"trimmed": trim.trimmed}


def opinions_detail(people: Opinions | None, me: Reviewer, *, blind: bool = False) -> list[Json]:
    """A line for each person who said anything. A blind reviewer sees only their own blind grade, note and tags."""
    if people is None:
        return []
    lines = []
    for by in dict.fromkeys([*people.verdicts, *people.blind, *people.notes, *people.tags_by]):
        verdict = None if blind else people.verdicts.get(by)
        line = people.held_by(by) | {
            "name": shown_name(by),
            "mine": by == me,
            "passed": verdict.passed if verdict else None,
            "when": shown_time(verdict.time) if verdict else None,
            "overruled": bool(verdict) and by not in people.standing,
        }
        if (line["mine"] or not blind) and (verdict or by in people.blind or line["note"] or line["tags"]):
            lines.append(line)
    return lines


def _case_detail(case: Case, columns: Sequence[str], trim: Trimmer) -> Json:
    accepted = case.expected if isinstance(case.expected, list) else [] if case.expected is None else [case.expected]
    return {
        "case_id": case.id,
        "input": trim(case.input) if isinstance(case.input, str) else "",
        "conversation": [] if isinstance(case.input, str) else trim.steps(timeline(case.input)),
        "choices": [(option_letter(at), trim(choice)) for at, choice in enumerate(case.choices or ())],
        "files": case.files,
        "columns": [(name, trim(case.get(name))) for name in columns if name not in case.files],
        "expected": [trim(answer) for answer in accepted],
    }


def _reply_detail(line: Json, span: Any, trim: Trimmer) -> Json:
    """`line` is empty for a row that was never run. An error's may hold the steps that came before it."""
    text, messages = line.get("text", ""), line.get("messages") or ()
    steps = timeline(messages)
    if steps and steps[-1]["role"] == "assistant" and steps[-1]["text"].strip() == text.strip():
        steps.pop()
    if not any(step["role"] == "call" for step in steps):
        steps += map(call_step, line.get("tool_calls") or ())
    thoughts = [message.get("reasoning") for message in messages if isinstance(message, dict)]
    thoughts.append(line.get("reasoning") or split_thinking(text).reasoning)
    request = line.get("request")
    return {
        "has_reply": "text" in line,
        "reply": [trim(piece) for piece in _around(text, span)],
        "steps": trim.steps(steps),
        "reasoning": trim("\n\n".join(dict.fromkeys(map(as_text, filter(None, thoughts))))),
        "state": trim(line.get("state")),
        "messages": trim.steps(timeline(request.get("messages") or ())) if isinstance(request, dict) else [],
        "usage": _usage(line) if "text" in line else [],
    }


def _usage(line: Json) -> list[tuple[str, str]]:
    usage = {
        "Tokens in": _number(line.get("input_tokens")),
        "Tokens out": _number(line.get("output_tokens")),
        "Reply time": duration(_known(line.get("latency_s"))),
        "Cost": money(_known(line.get("cost_usd"))),
        "Ended by": line.get("finish_reason"),
        "Model": line.get("served_model"),
    }
    return [(label, value) for label, value in usage.items() if value]


def _around(text: str, span: Any) -> tuple[str, str, str]:
    """The reply before, in and after the part that the grader read."""
    if not (isinstance(span, list | tuple) and len(span) == 2 and all(type(end) is int for end in span)):
        return text, "", ""
    start, end = span
    if not 0 <= start < end <= len(text):
        return text, "", ""
    before, read, after = text[:start], text[start:end], text[end:]
    # Highlighting all of a long reply points at nothing, and makes it hard to read.
    whole = not any(letter.isalnum() for letter in before + after)
    return (text, "", "") if whole and len(read) > _LONGEST_WHOLE_MARK else (before, read, after)


def _diff(row: Row) -> list[tuple[str, str]]:
    read = row.answer if isinstance(row.answer, str) and row.answer else None
    return word_diff(row.case.expected, read or split_thinking(row.from_reply("text") or "").text)


def _grade(entry: Json, trim: Trimmer, parts_shown: bool) -> Json:
    parts = entry.get("parts") if not parts_shown else None
    reasons = detail_of(entry).get("reasons")
    reasons = reasons if isinstance(reasons, dict) else {}
    listed = [
        {"name": name, "outcome": _outcome(result), "reason": trim(_part_reason(result, reasons.get(name)))}
        for name, result in (parts.items() if isinstance(parts, dict) and len(parts) > 1 else ())
    ]
    reason = "" if listed and reasons else trim(entry.get("reason"))
    name, outcome = entry.get("name"), _outcome(entry)
    return {"name": name, "outcome": outcome, "reason": _isolated(reason), "parts": listed[:_MOST_STEPS]}


def _isolated(reason: str) -> str:
    """Fence off right-to-left quotations, which would otherwise swap places with the words around them."""

    def fenced(quotation: re.Match[str]) -> str:
        leftwards = any(bidirectional(letter) in ("R", "AL") for letter in quotation[1])
        return f"'\N{FIRST STRONG ISOLATE}{quotation[1]}\N{POP DIRECTIONAL ISOLATE}'" if leftwards else quotation[0]

    return _QUOTATION.sub(fenced, reason)


def _bare_grade(row: Row, trim: Trimmer) -> list[Json]:
    """For an error, or another tool's grade, which has no entries."""
    source = row.grade or {"reason": row.reason}
    if row.grader_outcome == "pending":
        return []
    return [
        {"name": source.get("grader"), "outcome": row.grader_outcome, "reason": trim(source.get("reason")), "parts": []}
    ]


def _outcome(result: Any) -> str:
    passed = result.get("passed") if isinstance(result, dict) else result
    return "pass" if passed is True else "fail" if passed is False else "ungraded" if passed is None else "pending"


def _part_reason(result: Any, reason: Any) -> Any:
    return reason or (result.get("reason") if isinstance(result, dict) else "" if isinstance(result, bool) else result)


def _known(value: Any) -> float | None:
    return value if isinstance(value, int | float) else None


def _number(value: Any) -> str:
    return "unknown" if _known(value) is None else f"{value:,}"
