"""Having a model draft paraphrases, translations and harder cases."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from typing import Literal, TypedDict

from evalkit.analysis.rows import Row
from evalkit.api.cases import load_cases
from evalkit.api.decision import as_run
from evalkit.api.result import Run, state_of
from evalkit.api.workload import Workload
from evalkit.arguments import whole_number
from evalkit.cases.caseset import is_holdout
from evalkit.errors import EvalkitError
from evalkit.files import PathLike
from evalkit.graders.reading.objects import last_object
from evalkit.graders.reading.refusals import refusal_in
from evalkit.graders.reading.thinking import split_thinking
from evalkit.models.base import Responder
from evalkit.models.model import Model
from evalkit.probes.draft import Draft
from evalkit.probes.draft_file import HARDER, WRITTEN_BY, DraftFile, row_id
from evalkit.probes.question_text import question_of
from evalkit.probes.variant_runs import seeded
from evalkit.progress.side_calls import ask_with_progress
from evalkit.runs.spending import check_max_cost
from evalkit.runs.store import resolve_runs_dir
from evalkit.schema import ReplyLine, is_error, is_reply
from evalkit.types import Case, Request, as_text
from evalkit.wording import clip
from evalkit.workload.spec import as_list

_KEEP = "Keep its meaning and every name and number. Do not answer it. Reply with only the new text."
_PARAPHRASE = f"Rewrite this text in different words, in the same language. {_KEEP}"
_TRANSLATE = f"Translate this text into {{}}. {_KEEP}"
_HARDER = """A model was tested with this prompt:
{prompt}

It got this case wrong:
{case}

Its reply: {reply}

Write one new case (number {number} in a series) that tests the same weakness and is harder. It must have one clearly \
right answer. Reply with only a JSON object that has the same keys as the case above."""
_DIGITS = re.compile(r"\d")
_REWRITE = r"(?:paraphras|rephras|reword|rewrit|translat|different words|other words)\w*"
_PREAMBLE = re.compile(
    r"\A\W*(?:(?:sure|certainly|okay|ok)\W+)?"
    rf"(?:here(?:['’]s| is) [^\n:]{{0,60}}{_REWRITE}[^\n:]{{0,60}}|{_REWRITE}(?: text| version| question)?)\**:\**\s+",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'["“„«]([^"“”„«»]+)["”“»]')
_SHORTEST_TELLING_ANSWER = 3


@dataclass(frozen=True)
class _Order:
    """One row to be written. An App that is the writer gets `source` in place of `prompt`."""

    id: str
    source: Case
    prompt: str


class _Written(TypedDict, total=False):
    """The columns of a draft's row that come from the writer's reply."""

    input: str
    expected: object
    use: Literal["yes", "no"]
    note: str | None
    choices: list[object]


def paraphrase(cases: object, writer: Responder | str, path: PathLike, *, max_cost: float | None = None) -> Draft:
    """Have `writer` put each case's question in other words, in a file that you can edit before `rewritten` runs it.

    Only cases that the file lacks are drafted, so your edits stay. Held-out cases are never sent.

    Example:
        >>> cases = [{"input": "Name the capital of Peru.", "expected": "Lima"}]
        >>> draft = ek.probes.paraphrase(cases, ek.Model("local", max_tokens=20), "paraphrases.csv")
        >>> draft.to_frame()["written_by"].tolist()
        ['model-written by local']
    """
    return _rewrite_all(cases, writer, DraftFile(path), "paraphrase", _PARAPHRASE, max_cost)


def translate(
    cases: object, writer: Responder | str, path: PathLike, *, language: str, max_cost: float | None = None
) -> Draft:
    """As `paraphrase`, into another language. Options and expected answers stay as they are. A file may hold several.

    Example:
        >>> cases = [{"input": "Name the capital of Peru.", "expected": "Lima"}]
        >>> draft = ek.probes.translate(cases, ek.Model("local", max_tokens=20), "translations.csv", language="German")
        >>> draft.to_frame()["kind"].tolist()
        ['German']
    """
    if not isinstance(language, str) or not language.strip():
        raise EvalkitError("Name the language in words, as in language='German'.")
    return _rewrite_all(cases, writer, DraftFile(path), language.strip(), _TRANSLATE.format(language.strip()), max_cost)


def harder_cases(
    run: Run, writer: Responder | str, path: PathLike, *, n: int = 5, seed: int = 0, max_cost: float | None = None
) -> Draft:
    """Have `writer` draft `n` harder cases from a run's failures. None enters a set until you accept it.

    Example:
        >>> cases = ek.load_cases([{"input": "7 * 8?", "expected": "56", "bot": "54"}])
        >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["number"]), ek.Recorded("bot"))
        >>> writer = ek.App(lambda case: '{"input": "17 * 18?", "expected": "306"}')
        >>> draft = ek.probes.harder_cases(run, writer, "harder.csv", n=1)
        >>> len(draft.added_to(cases)), len(draft.accept(draft.to_frame()["id"]).added_to(cases))
        (1, 2)
    """
    state, draft = state_of(as_run(run, "probes.harder_cases")), DraftFile(path)
    n = whole_number("n", n)
    failures = {row.case.id: row for row in state.rows() if row.outcome == "fail" and not is_holdout(row.case)}
    if not failures:
        raise EvalkitError("This run has no failures to learn from. Errors and held-out cases don't count.")
    shuffled = sorted(failures.values(), key=lambda row: seeded(seed, HARDER, row.case.id).random())
    prompt = state.stored.record["harness"].get("prompt") or "(not recorded)"
    orders = [
        _harder_order(row, prompt, place // len(shuffled) + 1) for place, row in enumerate(islice(cycle(shuffled), n))
    ]
    return _write(draft, orders, writer, HARDER, _read_harder, state.runs_dir, max_cost)


def _rewrite_all(
    cases: object, writer: Responder | str, draft: DraftFile, kind: str, instruction: str, max_cost: float | None
) -> Draft:
    orders = [
        _Order(row_id(case, kind), replace(case, input=question), f"{instruction}\n\n{question}")
        for case in (cases.cases if isinstance(cases, Workload) else load_cases(cases))
        if not is_holdout(case) and (question := question_of(case)).strip()
    ]
    if not orders:
        raise EvalkitError("There is no question to rewrite. Files and held-out cases are never sent.")
    return _write(draft, orders, writer, kind, _read_rewrite, resolve_runs_dir(None), max_cost)


def _harder_order(row: Row, prompt: str, number: int) -> _Order:
    case = row.case
    shown = {"input": case.input_text, "choices": case.choices, "expected": case.expected}
    text = as_text({key: value for key, value in shown.items() if value is not None})
    reply = clip(row.text or as_text(row.answer), 600)
    return _Order(
        f"{case.id}-{HARDER}-{number}", case, _HARDER.format(prompt=prompt, case=text, reply=reply, number=number)
    )


def _write(
    draft: DraftFile,
    orders: Sequence[_Order],
    writer: Responder | str,
    kind: str,
    read: Callable[[str, Case], _Written],
    runs_dir: Path,
    max_cost: float | None,
) -> Draft:
    writer = Model(writer) if isinstance(writer, str) else writer
    if not isinstance(writer, Responder):
        raise EvalkitError("The writer is the model that drafts the text, such as ek.Model('provider/name').")
    check_max_cost(max_cost)
    done = draft.ids()
    orders = [order for order in orders if order.id not in done]
    if not orders:
        return Draft(draft.path)
    questions = [(order.source, Request.of(order.prompt)) for order in orders]
    replies = ask_with_progress(writer, questions, noun="draft", role="draft", runs_dir=runs_dir, max_cost=max_cost)
    lines = []
    for order, reply in zip(orders, replies, strict=True):
        if is_reply(reply):
            origin = {"kind": kind, "source_id": order.source.id, WRITTEN_BY: f"model-written by {writer.name}"}
            lines.append({"id": order.id, "original": order.source.input_text, **_row(reply, order, read), **origin})
    if not lines:
        failure = next(reply["error"] for reply in replies if is_error(reply))
        raise EvalkitError(f"Every call to {writer.name} failed. {failure['message']}")
    draft.add(lines)
    return Draft(draft.path)


def _row(reply: ReplyLine, order: _Order, read: Callable[[str, Case], _Written]) -> _Written:
    """A draft with a plain fault is kept, out of use and with a note, so that it can be mended by hand."""
    text = split_thinking(reply["text"]).text.strip()
    row: _Written = {"input": text or "(nothing)", "expected": None, "use": "no", "note": None}
    if reply.get("finish_reason") == "length":
        return row | {"note": "The writer was cut off."}
    declined = refusal_in(text) and not refusal_in(order.source.input_text) and not text.startswith(("{", "`"))
    if not text or declined or reply.get("finish_reason") == "content_filter":
        return row | {"note": "The writer declined, or wrote nothing."}
    return row | read(text, order.source)


def _read_rewrite(text: str, source: Case) -> _Written:
    text = _unwrapped(text, source.input_text)
    fault = _fault_in_rewrite(text, source)
    return {"input": text, "use": "no" if fault else "yes", "note": fault}


def _unwrapped(text: str, original: str) -> str:
    """Without the writer's "Here is a paraphrase:" and quotation marks, unless the original has the like."""
    if not _PREAMBLE.match(original):
        text = _PREAMBLE.sub("", text)
    quoted = _QUOTED.fullmatch(text)
    return quoted[1].strip() if quoted and not _QUOTED.fullmatch(original.strip()) else text


def _fault_in_rewrite(text: str, source: Case) -> str | None:
    original = source.input_text
    if text.casefold().split() == original.casefold().split():
        return "The wording is unchanged."
    if sorted(_DIGITS.findall(text)) != sorted(_DIGITS.findall(original)):
        return "Its numbers differ from the original's."
    for answer in as_list(source.expected):
        if isinstance(answer, str) and sum(map(str.isalpha, answer)) >= _SHORTEST_TELLING_ANSWER:
            named = re.compile(rf"(?<!\w){re.escape(answer.strip())}(?!\w)", re.IGNORECASE)
            if named.search(text) and not named.search(original):
                return "It names the expected answer, which the original does not."
    return None


def _read_harder(text: str, source: Case) -> _Written:
    found = last_object(text, ["input", "expected"])
    drafted = found.value if found and isinstance(found.value, dict) else {}
    if not isinstance(drafted.get("input"), str) or not drafted["input"].strip():
        return {"note": "The writer gave no case that could be read."}
    choices = drafted.get("choices")
    case: _Written = {"input": drafted["input"], "expected": drafted.get("expected")}
    if isinstance(choices, list) and choices:
        case["choices"] = choices
    if drafted["input"] == source.input_text:
        case["note"] = "It repeats the original."
    return case
