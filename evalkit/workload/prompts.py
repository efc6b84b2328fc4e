"""From a case to the exact messages that a model is sent. evalkit adds no word of its own."""

from dataclasses import replace

from evalkit.cases.alpaca import without_instruction
from evalkit.dialects import INSTRUCTING
from evalkit.placeholders import PLACEHOLDER, fill
from evalkit.schema import SystemPromptRecord
from evalkit.types import Attachment, Case, Json, Message, Request, as_text
from evalkit.workload.spec import WorkloadSpec


def build_request(workload: WorkloadSpec, case: Case, *, both_systems: bool = False) -> Request:
    """The system prompt, then each example as a turn, then the case.

    The workload's system prompt replaces a conversation's own. `both_systems` gives the request of evalkit 0.1.
    """
    case = without_instruction(case, f"{workload.system or ''}\n{workload.prompt}")
    asked = _turns(workload.prompt, case)
    if workload.system and not both_systems:
        asked = asked[len(logged_system(case)) :]
    own_system = next((position for position, message in enumerate(asked) if message["role"] != "system"), len(asked))
    messages: list[Message] = [{"role": "system", "content": fill(workload.system, case)}] if workload.system else []
    messages += asked[:own_system]
    for example in workload.examples:
        messages += [*_turns(workload.prompt, example), {"role": "assistant", "content": _shown_answer(example)}]
    messages += asked[own_system:]
    files = tuple(file for source in (*workload.examples, case) for file in source.files.values())
    return Request(messages, workload.toolbox.definitions(case), files)


def logged_system(case: Case) -> list[Message]:
    """The instructions with which a conversation opens, if anything follows them."""
    turns = [] if isinstance(case.input, str) else case.input
    return turns[: next((at for at, message in enumerate(turns) if message["role"] not in INSTRUCTING), 0)]


def as_asked(case: Case, system: SystemPromptRecord | None) -> Case:
    """For whoever grades a reply: without a logged system prompt that the model never saw."""
    replaced = logged_system(case) if system and system.get("replaces_logged") else []
    return replace(case, input=case.input[len(replaced) :]) if replaced else case


def _turns(prompt: str, case: Case) -> list[Message]:
    """A conversation is sent as it is, with the prompt wrapped around its last user message."""
    if isinstance(case.input, str):
        return [{"role": "user", "content": _content(prompt, case)}]
    turns = list(case.input)
    last = max((position for position, message in enumerate(turns) if message["role"] == "user"), default=None)
    if last is not None and isinstance(turns[last].get("content"), str):
        turns[last] = turns[last] | {"content": _content(prompt, replace(case, input=turns[last]["content"]))}
    return turns


def _content(prompt: str, case: Case) -> str | list[Json]:
    """A file goes where a placeholder names its column, or else after the text."""
    if not case.files:
        return fill(prompt, case)
    pieces: list[str | Attachment] = []
    placed, start = set(), 0
    for match in PLACEHOLDER.finditer(prompt):
        column = case.column(match[1].strip())
        if column is not None and column in case.files:
            pieces += [fill(prompt[start : match.start()], case), case.files[column]]
            placed.add(column)
            start = match.end()
    pieces += [fill(prompt[start:], case), *(file for column, file in case.files.items() if column not in placed)]
    return [
        {"type": "text", "text": piece} if isinstance(piece, str) else {"type": "attachment", **piece.to_json()}
        for piece in pieces
        if not isinstance(piece, str) or piece.strip()
    ]


def _shown_answer(example: Case) -> str:
    return as_text(example.expected[0] if isinstance(example.expected, list) else example.expected)
