"""Whether the record's prompt, cases and attempts give the very requests that the run's id was made from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from evalkit.analysis.transcript import content_text
from evalkit.cases.caseset import CaseSet
from evalkit.errors import EvalkitError
from evalkit.evidence.verify.display import quoted_apart
from evalkit.evidence.verify.findings import Findings, place_of
from evalkit.hashing import digest
from evalkit.models.base import Responder
from evalkit.models.parameters import only
from evalkit.runs.plan import call_key, key_salt, reported_system_prompt
from evalkit.runs.stored import RECORD, REPLIES, Slot, StoredRun
from evalkit.runs.stored_calls import request_record
from evalkit.schema import RequestRecord, ToolsRecord
from evalkit.types import Case, Request, as_text
from evalkit.wording import count
from evalkit.workload.prompts import build_request
from evalkit.workload.spec import WorkloadSpec, prompt_warnings

_COLUMN_OPTIONS = ("recorded", "model", "date", "input_tokens", "output_tokens", "latency_s", "cost_usd")


@dataclass(frozen=True)
class _Asked:
    workload: WorkloadSpec
    requests: dict[str, Request]
    """By case."""
    keys: dict[Slot, str]


def check_requests(stored: StoredRun, outsider: Responder | None, findings: Findings) -> None:
    """`outsider` is the run's recording or app, if no model was asked."""
    wanted = stored.record["keys"]["requests"]
    try:
        ways = list(_ways_of_asking(stored, outsider))
    except EvalkitError as error:
        findings.trust("settings", f"The prompt, since this version can't build the requests from it. {error}")
        return
    asked = next((way for way in ways if digest(sorted(way.keys.values())) == wanted), ways[0])
    keys = asked.keys
    if outsider and not outsider.reusable:
        keys = {slot: line.get("key", "") for slot, line in stored.replies.items()}
        findings.trust("settings", "The app's name and settings: it has no version, so they are not in the run's id.")
    faults = list(_faults(stored, replace(asked, keys=keys)))
    # A regrade keeps its replies while the expected answers change.
    if faults and "regraded_from" in stored.record and reads_answers(stored):
        findings.trust("settings", "The prompt: it shows expected answers, which a regrade may have corrected since.")
    elif faults:
        findings.name_first(faults, "reply", "replies")
    elif len(keys) == len(asked.keys) and digest(sorted(keys.values())) != wanted:
        findings.differences.append(
            f"{RECORD} gives {count(len(stored.cases), 'case')} with {count(stored.attempts, 'attempt')} each, "
            f"but run {stored.id} asked more, or others."
        )
    else:
        findings.checked.append("The model, settings, prompt, cases and attempts give the stored requests and run id.")
        for warning in prompt_warnings(asked.workload):
            if warning not in stored.record["warnings"]:
                findings.trust("settings", f"The record's warnings, which lack this one: {warning}")


def _ways_of_asking(stored: StoredRun, outsider: Responder | None) -> Iterator[_Asked]:
    """The record leaves a few things open, and the run's id settles them."""
    record, harness = stored.record, stored.record["harness"]
    system = record["system_prompt"] or {"text": None, "hash": None}
    roles, tools = record["task_set"]["columns"], harness.get("tools") or []
    run_tools: ToolsRecord | None = None
    if harness.get("step_limit") is not None:
        run_tools = {"tools": tools, "step_limit": harness["step_limit"], "tools_hash": harness["tools_hash"]}
    salt, who = key_salt(harness["draw"], run_tools, reusable=True), record["keys"]["responders"][0]
    # An app's own system prompt is recorded, but is in no request.
    own = system["text"] is not None and system["text"] == reported_system_prompt(record)
    for text in (None, system["text"]) if own else (system["text"],):
        workload = WorkloadSpec(
            stored.workload,
            cases=CaseSet(stored.cases),
            prompt=harness["prompt"] or "",
            system=text,
            examples=[Case.from_json(line, roles) for line in harness.get("examples") or ()],
            tools=tools,
        )
        both = not system.get("replaces_logged")
        requests = {case.id: build_request(workload, case, both_systems=both) for case in stored.cases}
        if isinstance(tools, list):  # As they are recorded, and not as a workload would tidy them.
            requests = {name: replace(request, tools=tools) for name, request in requests.items()}
        for reads in _readings(stored, outsider):
            calls = {name: call_key(who, request, reads[name], salt) for name, request in requests.items()}
            yield _Asked(workload, requests, {slot: f"{calls[slot[0]]}/{slot[1]}" for slot in stored.slots})


def _readings(stored: StoredRun, outsider: Responder | None) -> Iterator[Mapping[str, object]]:
    """What went into each case's key from the case itself."""
    knowing = outsider.for_cases(stored.cases) if outsider else None
    reads = {case.id: knowing.reads(case) if knowing else None for case in stored.cases}
    yield reads
    if stored.record["model"]["kind"] != "recorded":
        return
    # Where only cases outside the run show tool calls; and as evalkit 0.1 read a recording.
    with_calls = {name: {"tool_calls": [], **found} for name, found in reads.items() if isinstance(found, dict)}
    columns = only(stored.record["model"]["settings"], *_COLUMN_OPTIONS)
    plain = {case.id: {role: case.get(header) for role, header in columns.items()} for case in stored.cases}
    yield from (other for other in (with_calls, plain) if other != reads)


def _faults(stored: StoredRun, asked: _Asked) -> Iterator[str]:
    answered: dict[str, Slot] = {}
    for slot, line in stored.replies.items():
        place, fresh = place_of(slot, stored.attempts), request_record(asked.requests[slot[0]])
        key, call = line.get("key", ""), line.get("call_id")
        if (sent := line.get("request", fresh)) != fresh:
            was, now = quoted_apart(_in_words(sent), _in_words(fresh))
            yield f"{place}: {REPLIES} shows that it was asked {was}, but the record's prompt gives {now}."
        elif (attempt := key.rpartition("/")[2]).isdigit() and attempt != str(slot[1]):
            yield f"{place}: its reply was really attempt {attempt}."
        elif key != asked.keys[slot]:
            yield f"{place}: its reply does not answer the request that the record describes."
        elif call and answered.setdefault(call, slot) != slot:
            yield f"{place}: its reply is a copy of another ({place_of(answered[call], stored.attempts)})."


def _in_words(request: RequestRecord) -> str:
    messages = " ".join(content_text(message.get("content")) for message in request["messages"])
    return f"{messages} {as_text(request.get('tools'))}"


def reads_answers(stored: StoredRun) -> bool:
    """Whether the prompt shows the expected answers, or the recorded replies are that very column."""
    recorded = stored.record["model"].get("settings", {}).get("recorded")
    is_answer = isinstance(recorded, str) and any(case.column(recorded) == "expected" for case in stored.cases[:1])
    return is_answer or "expected" in stored.prompt_columns
