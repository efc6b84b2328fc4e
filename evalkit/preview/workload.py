"""A workload, shown through the exact messages for one case."""

from typing import TypedDict

from evalkit.analysis.transcript import call_turn, content_text
from evalkit.cases.caseset import is_holdout
from evalkit.types import Case, Json, Message, as_text
from evalkit.ui.render import MimeBundle, render, static_bundle
from evalkit.wording import clip, count, listing
from evalkit.workload.criteria import describe_criterion
from evalkit.workload.prompts import build_request, logged_system
from evalkit.workload.spec import WorkloadSpec, prompt_warnings


class ReadableMessage(TypedDict):
    role: str
    text: str


class WorkloadShown(TypedDict):
    title: str
    objective: str | None
    criteria: list[str]
    warnings: list[str]
    case_id: str | None
    expected: str | None
    replaced: str | None
    tools: list[tuple[str, str]]
    """How each is called, and what it does."""
    messages: list[ReadableMessage]


def readable_messages(messages: list[Message]) -> list[ReadableMessage]:
    """With a file standing as its name, and a tool call as it would be written."""

    def text(message: Message) -> str:
        calls = (f"[calls {turn.name}({turn.text})]" for turn in map(call_turn, message.get("tool_calls") or ()))
        return "\n".join(filter(None, (content_text(message.get("content")), *calls)))

    return [{"role": message.get("role", ""), "text": text(message)} for message in messages]


def _replaced_system(workload: WorkloadSpec, case: Case) -> str | None:
    """The conversation's own system prompt, where the workload's is sent in its place."""
    logged = logged_system(case) if workload.system else []
    return "\n\n".join(content_text(message.get("content")) for message in logged) if logged else None


def workload_text(workload: WorkloadSpec) -> str:
    graders = listing(grader.name for grader in workload.graders) or "a person"
    scale = f" on a scale of {workload.rating_scale}" if workload.scale is not None else ""
    return f"{workload.name}: {count(len(workload.cases), 'case')}, graded by {graders}{scale}"


def workload_shown(workload: WorkloadSpec) -> WorkloadShown:
    case = next((case for case in workload.cases if not is_holdout(case)), None)
    return {
        "title": workload_text(workload),
        "objective": workload.objective,
        "criteria": [describe_criterion(criterion) for criterion in workload.criteria],
        "warnings": prompt_warnings(workload),
        "case_id": case.id if case else None,
        "expected": clip(as_text(case.expected), 300) if case and case.expected is not None else None,
        "replaced": _replaced_system(workload, case) if case else None,
        "tools": [_tool_shown(tool["function"]) for tool in workload.toolbox.definitions(case)] if case else [],
        "messages": readable_messages(build_request(workload, case).messages) if case else [],
    }


def _tool_shown(tool: Json) -> tuple[str, str]:
    arguments = ", ".join(tool.get("parameters", {}).get("properties", ()))
    return f"{tool['name']}({arguments})", clip(tool.get("description", ""), 300)


def workload_html(shown: WorkloadShown) -> str:
    return render("preview/workload.html", **shown)


def workload_output(shown: WorkloadShown) -> MimeBundle:
    return static_bundle(workload_html(shown), shown["title"], {"view": "workload", "runs": [], "options": shown})
