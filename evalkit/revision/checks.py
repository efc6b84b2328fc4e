"""What to know about a revised prompt before keeping it."""

import re
from collections import Counter
from collections.abc import Iterator

from evalkit.cases.caseset import is_holdout
from evalkit.errors import EvalkitError
from evalkit.placeholders import PLACEHOLDER
from evalkit.types import Case, as_text
from evalkit.wording import listing
from evalkit.workload.spec import Prompt, WorkloadSpec, prompt_columns

# In bytes, so that a stretch is about six words in any script.
_STRETCH, _SHORTEST_WHOLE = 30, 12
_BOILERPLATE = 0.5


def placeholder_problems(workload: WorkloadSpec, revised: Prompt) -> list[str]:
    """Why it could not be run, or would not be a fair test. Empty if it can be kept."""
    problems = []
    try:
        workload.with_prompts([revised])
    except EvalkitError as error:
        problems.append(str(error))
    before = prompt_columns(workload.prompt, workload.system, workload.cases)
    after = prompt_columns(revised.prompt, revised.system, workload.cases)
    if lost := [f"{{{{ {column} }}}}" for column in before if column not in after]:
        problems.append(f"The revision leaves out {listing(lost)}, which the model would no longer see.")
    if "expected" in after and "expected" not in before:
        problems.append("The revision shows the expected answer to the model, so its score would say nothing.")
    return problems


def added_columns(workload: WorkloadSpec, revised: Prompt) -> list[str]:
    before = prompt_columns(workload.prompt, workload.system, workload.cases)
    after = prompt_columns(revised.prompt, revised.system, workload.cases)
    return [column for column in after if column not in (*before, "expected")]


def quoted_cases(workload: WorkloadSpec, revised: Prompt) -> list[str]:
    """The ids of the open cases from which it takes words that the prompt did not have. A paraphrase goes unseen."""
    old, new = (_folded(PLACEHOLDER.sub(" ", f"{p.system or ''} {p.prompt}")) for p in (workload.own_prompt, revised))
    added = set(_stretches(new)) - set(_stretches(old))
    cases = [case for case in workload.cases if not is_holdout(case)]
    columns = prompt_columns(workload.prompt, workload.system, cases)
    found = {}
    for case in cases:
        texts = [_folded(text) for text in _own_texts(case, columns)]
        short = {text for text in texts if _SHORTEST_WHOLE <= len(text) < _STRETCH and text in new and text not in old}
        found[case.id] = short | {stretch for text in texts for stretch in _stretches(text) if stretch in added}
    # Words that most cases share, such as a form's heading, belong to the task.
    uses = Counter(stretch for stretches in found.values() for stretch in stretches)
    most = max(2, _BOILERPLATE * len(cases))
    return [case_id for case_id, stretches in found.items() if any(uses[stretch] <= most for stretch in stretches)]


def _own_texts(case: Case, columns: list[str]) -> Iterator[str]:
    """A short expected answer or column, such as a label, is the task's own vocabulary."""
    yield case.input_text
    others = (as_text(case.get(column)) for column in (*columns, "expected") if column not in ("input", *case.files))
    yield from (text for text in others if len(text.encode(errors="replace")) > 2 * _STRETCH)


def _folded(text: str) -> bytes:
    return " ".join(re.findall(r"\w+", text.casefold())).encode(errors="replace")


def _stretches(text: bytes) -> Iterator[bytes]:
    return (text[start : start + _STRETCH] for start in range(len(text) - _STRETCH + 1))
