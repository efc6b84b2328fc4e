"""Ready mappings for public benchmarks: where each lives, its columns, its usual prompt and its grader."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from evalkit.cases import hub
from evalkit.cases.caseset import CaseSet, ReadOptions
from evalkit.cases.columns import Columns
from evalkit.cases.sampling import sample
from evalkit.cases.snapshots import keep_cases
from evalkit.errors import EvalkitError
from evalkit.placeholders import option_letter
from evalkit.types import Json, fold_header
from evalkit.wording import did_you_mean
from evalkit.workload.spec import WorkloadSpec

_STEP_BY_STEP = "{{ input }}\n\nThink step by step, then end with the words The answer is, followed by "
_MULTIPLE_CHOICE = "{{ input }}\n\n{{ choices }}\n\nAnswer with the letter of the right option."
_COMPLETE_CODE = "Complete this Python function. Reply with the whole function in one code block.\n\n{{ input }}"
_BBH_LABELS = ("yes", "no", "true", "false", "valid", "invalid")


def _gsm8k(row: Json) -> Json:
    working, _, number = row["answer"].rpartition("####")
    return row | {"answer": number.strip(), "working": working.strip()}


def _mmlu(row: Json) -> Json:
    """An answer is a letter here, since an option's text may itself be a letter or a number."""
    return row | {"answer": option_letter(row["answer"])} if isinstance(row["answer"], int) else row


def _arc(row: Json) -> Json:
    """Some questions number their options, while the prompt always letters them."""
    return row | {"answerKey": option_letter(row["choices"]["label"].index(row["answerKey"]))}


def _bbh_grader(target: str) -> str:
    if re.fullmatch(r"\([A-Z]\)", target):
        return "choice"
    return "number" if re.fullmatch(r"-?\d+", target) else "label" if target.lower() in _BBH_LABELS else "exact"


@dataclass(frozen=True)
class _Benchmark:
    source: str
    subset: str | None
    columns: Columns
    prompt: str
    grader: str | None
    """None where it depends on the task."""
    prepare: Callable[[Json], Json] | None = None


_QUESTIONS = {"input": "question", "expected": "answer"}
BENCHMARKS = {
    "gsm8k": _Benchmark("hf://openai/gsm8k", "main", _QUESTIONS, _STEP_BY_STEP + "the number.", "number", _gsm8k),
    "mmlu": _Benchmark("hf://cais/mmlu", "all", _QUESTIONS, _MULTIPLE_CHOICE, "choice", _mmlu),
    "arc": _Benchmark(
        "hf://allenai/ai2_arc", "ARC-Challenge", {"expected": "answerKey"}, _MULTIPLE_CHOICE, "choice", _arc
    ),
    "bbh": _Benchmark("hf://lukaemon/bbh", None, {"expected": "target"}, _STEP_BY_STEP + "your answer.", None),
    "humaneval": _Benchmark("hf://openai/openai_humaneval", None, {"input": "prompt"}, _COMPLETE_CODE, "code"),
}
_OTHER_NAMES = {"bigbenchhard": "bbh"}


def benchmark_workload(
    name: str, *, n: int | None, seed: int, subset: str | None, revision: str | None, source: Any
) -> WorkloadSpec:
    key = fold_header(str(name)).replace(" ", "")
    key = _OTHER_NAMES.get(key, key)
    if key not in BENCHMARKS:
        raise EvalkitError(f"There is no ready benchmark called '{name}'. {did_you_mean(key, BENCHMARKS)}")
    benchmark = BENCHMARKS[key]
    if source is not None and not hub.is_data_set(source):
        raise EvalkitError('source= must be another copy of the data set: "hf://owner/name", its folder or a Dataset.')
    loaded = source is not None and hasattr(source, "column_names")
    place = hub.HubOptions(subset=None if loaded else subset or benchmark.subset, revision=revision)
    found = hub.load_data_set(
        benchmark.source if source is None else source, place, ReadOptions(benchmark.columns), _checked(key)
    )
    keep_cases(found)
    cases, grader = (found, benchmark.grader) if benchmark.grader else _with_task_grader(found)
    chosen = cases if n is None else sample(cases, n, seed=seed)
    return WorkloadSpec("-".join(filter(None, (key, subset))), cases=chosen, prompt=benchmark.prompt, graders=grader)


def _checked(key: str) -> Callable[[Json], Json]:
    def prepare(row: Json) -> Json:
        try:
            return (BENCHMARKS[key].prepare or dict)(row)
        except (KeyError, ValueError, TypeError, AttributeError):
            raise EvalkitError(
                f"This data set is not laid out like {BENCHMARKS[key].source}. Read it with ek.load_cases instead."
            ) from None

    return prepare


def _with_task_grader(cases: CaseSet) -> tuple[CaseSet, str]:
    """The grader that suits most of a BIG-Bench Hard task. The few answers of another shape name their own."""
    suited = [_bbh_grader(str(case.expected)) for case in cases]
    usual = Counter(suited).most_common(1)[0][0]
    if set(suited) == {usual}:
        return cases, usual
    roles = {**cases[0].roles, "grader": "grader"}
    marked = (
        replace(case, fields=case.fields | {"grader": None if own == usual else "exact"}, roles=roles)
        for case, own in zip(cases, suited, strict=True)
    )
    return CaseSet(marked, cases.origin), usual
