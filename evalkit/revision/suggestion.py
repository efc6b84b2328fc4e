"""A model's revision of a prompt, with its diff and what to beware of."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from evalkit.analysis.prompts import PartChange, part_changes, prompt_parts
from evalkit.cases.builder import is_made_id
from evalkit.errors import EvalkitError
from evalkit.graders.reading.thinking import split_thinking
from evalkit.models.base import Responder
from evalkit.revision.checks import added_columns, placeholder_problems, quoted_cases
from evalkit.revision.request import RevisionRequest
from evalkit.runs.progress import Watcher
from evalkit.runs.side_calls import ask_all
from evalkit.runs.store import resolve_runs_dir
from evalkit.schema import is_error
from evalkit.types import Case
from evalkit.wording import clip, count, listing
from evalkit.workload.spec import Prompt, WorkloadSpec

ROLE = "revision"
_PART = re.compile(r"<(why|system)>(.*?)</\1>|<(prompt)>(.*)</prompt>", re.DOTALL | re.IGNORECASE)
_FENCED = re.compile(r"\A```\w*\n((?:(?!```).)*)\n```\Z", re.DOTALL)


@dataclass(frozen=True)
class Revision:
    prompt: Prompt
    """Not yet named. Its examples are those of the one revised."""
    why: str
    """In the model's words."""
    changes: list[PartChange]
    problems: Sequence[str]
    """Reasons not to keep it as it is."""
    warnings: Sequence[str]
    quoted: Sequence[str]
    """The ids of the cases that it quotes."""
    cost_usd: float | None = None
    """Of the call, which is made once however often the same is asked."""


def ask_for_revision(
    request: RevisionRequest,
    model: Responder,
    *,
    watch: Watcher = lambda _: None,
    draw: int = 1,
) -> Revision:
    """Blocks until it comes; `watch` can cancel by raising. `draw=2` asks the same again, for another suggestion."""
    question = Case(ROLE, request.text), request.call
    folder = resolve_runs_dir(None, request.workload.folder)
    [line] = ask_all(model, [question], runs_dir=folder, role=ROLE, watch=watch, draw=draw)
    if is_error(line):
        raise EvalkitError(f"{model.name} gave no revision. {line['error']['message']}")
    if line.get("finish_reason") == "length":
        raise EvalkitError(f"The revision was cut off at the output limit of {model.name}. Raise that, and ask again.")
    text = split_thinking(line["text"]).text
    parts = _parts(text)
    prompt, system = parts.get("prompt"), parts.get("system")
    if not prompt:
        raise EvalkitError(
            f"{model.name} did not reply with a prompt. Ask again, or choose a stronger model. "
            f"It said: {clip(text, 300)}"
        )
    own = request.workload.own_prompt
    revised = Prompt(None, prompt, own.system if system is None else system or None, own.examples)
    return replace(assess_revision(request.workload, revised, parts.get("why", "")), cost_usd=line.get("cost_usd"))


def assess_revision(workload: WorkloadSpec, revised: Prompt, why: str = "") -> Revision:
    before, after = (
        prompt_parts(prompt.prompt.strip(), (prompt.system or "").strip(), [])
        for prompt in (workload.own_prompt, revised)
    )
    changes, quoted = part_changes(before, after), quoted_cases(workload, revised)
    problems = placeholder_problems(workload, revised) if changes else ["The revision is the same as the prompt."]
    warnings = []
    if quoted:
        names = [_name_of(case) for case in workload.cases if case.id in quoted]
        warnings.append(
            f"The revision quotes {count(len(quoted), 'case')} ({listing(names, limit=6)}). Passing a case that the "
            "prompt quotes says nothing about new ones, so take those words out, or judge it on held-out cases."
        )
    if added := added_columns(workload, revised):
        warnings.append(
            f"The revision also shows the model {listing(added, quote=True)}. Check that it gives no answer away, "
            "and that real traffic will have it."
        )
    return Revision(revised, why, changes, problems, warnings, quoted)


def _name_of(case: Case) -> str:
    return f"“{clip(case.input_text, 40)}”" if is_made_id(case) else case.id


def _parts(text: str) -> dict[str, str]:
    """By tag. The prompt runs to the last tag that closes it, since it may use any of these tags itself."""
    found = [(match[1] or match[3], match[2] or match[4] or "") for match in _PART.finditer(text)]
    return {tag.lower(): _FENCED.sub(r"\1", content.strip()) for tag, content in found}
