"""Whether the record agrees with the run's id and with its own lines.

The id was fixed before any reply was seen. It covers the cases, the graders, and a key for each request, which in turn
covers the model, its settings and the messages. So the checks go from the id to the record, and on to the lines.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from evalkit.cases.caseset import CaseSet, is_holdout
from evalkit.evidence.verify.display import quoted_apart
from evalkit.evidence.verify.figures import compare_figures
from evalkit.evidence.verify.findings import Findings, place_of
from evalkit.evidence.verify.grades import GradeCheck, shows_a_gap
from evalkit.evidence.verify.requests import check_requests
from evalkit.evidence.verify.responder import KINDS, check_responder, outsider_of
from evalkit.hashing import digest, digest_bytes
from evalkit.models.base import CallFailure, Completion, Responder
from evalkit.models.loop import wait_for
from evalkit.models.parameters import only
from evalkit.runs.deviations import deviations
from evalkit.runs.plan import run_id
from evalkit.runs.prompt_names import prompt_key
from evalkit.runs.record import closing_record
from evalkit.runs.stored import RECORD, StoredRun
from evalkit.schema import GradedResults, Record, is_reply
from evalkit.types import Case, Json, Reply, Request, as_text
from evalkit.wording import clip, count, duration, listing

_OF_THE_MODEL: Final = ("model", "endpoint", "sampling", "budget")
_UNBOUND = "Cases or attempts could have been dropped, or the model or prompt changed, unseen."


def check_record(stored: StoredRun, findings: Findings) -> None:
    """Stops at the first part that differs."""
    record = stored.record
    _tell_of_limits(stored, findings)
    if record.get("imported") or record["model"]["kind"] not in KINDS:
        findings.trust("settings", f"The cases, model and prompt, which another tool's log gave. {_UNBOUND}")
        return
    found = Findings()
    _check_id(stored, found)
    if record["export"]["withheld"]:
        found.trust("cases", f"That this is the whole of run {stored.id}: its id covers withheld text. {_UNBOUND}")
        if not found.differences and not shows_a_gap([record[part] for part in _OF_THE_MODEL]):
            check_responder(record, outsider_of(record), found)
    elif any("key" not in line for line in stored.replies.values()):
        found.trust("settings", f"What was asked, since some replies have lost their request's key. {_UNBOUND}")
    elif not found.differences:
        outsider = outsider_of(record)
        found.until_one_differs(
            lambda: check_responder(record, outsider, found),
            lambda: check_requests(stored, outsider, found),
            lambda: _check_recording(stored, outsider, found),
            lambda: _check_summaries(stored, found),
        )
    findings.add(found)


def _tell_of_limits(stored: StoredRun, findings: Findings) -> None:
    retries = stored.record["retries"] or {}
    timeout, allowed = retries.get("timeout_s"), retries.get("retries")
    was_asked = stored.record["model"]["kind"] in ("model", "app")
    if was_asked or (timeout, allowed) != (None, None):
        given = f"{duration(timeout)}, {count(allowed or 0, 'retry', 'retries')}"
        findings.beyond_reach.append(f"The timeout and retry settings ({given}), which are in no id.")
    if was_asked:
        findings.beyond_reach.append(
            "That the model gave these replies, at this cost and speed. A reply or error that was altered together "
            "with its grade keeps the run's id, and changes only the export's."
        )
    if missing := len(set(stored.slots) - stored.replies.keys()):
        findings.trust("replies", f"That {count(missing, 'missing reply was', 'missing replies were')} never received.")
    elif not stored.complete:
        findings.trust("grades", "That the replies without a grade were never graded.")
    lost = {file.name for case in stored.cases for file in case.files.values() if file.content is None}
    if lost and not stored.record["export"]["withheld"]:
        findings.trust("files", f"Missing or changed attachments: {listing(map(clip, sorted(lost)), limit=3)}.")


def _check_id(stored: StoredRun, findings: Findings) -> None:
    record, keys = stored.record, stored.record.get("keys")
    unnumbered = re.sub(r"-\d+$", "", stored.id)

    def gives_id(*, with_roles: bool) -> bool:
        """A number follows it where users' own code gave other results on a later pass."""
        return keys is not None and run_id(record, keys, with_roles=with_roles) in (stored.id, unnumbered)

    withheld = record["export"]["withheld"]
    if withheld and shows_a_gap(
        [stored.id, stored.workload, record["graders"], record.get("scale"), record["task_set"]]
    ):
        return
    if not withheld and CaseSet(stored.cases).version != record["task_set"]["version"]:
        said = "The cases are not the version that the record names: some were dropped or edited."
        findings.differences.append(" ".join([said, *_signs_of_other_cases(stored)]))
    elif not (gives_id(with_roles=True) or gives_id(with_roles=False)):
        findings.differences.append(
            f"The record's cases, groups, requests or graders are not those of run {stored.id}."
        )
    elif not gives_id(with_roles=True):
        findings.trust(
            "settings", "Which columns group the cases and pick their graders: this run's id leaves it open."
        )
    held_out = record["task_set"].get("holdout", False)
    if not (findings.differences or withheld) and (
        odd := [case.id for case in stored.cases if is_holdout(case) != held_out]
    ):
        said = "held-out" if held_out else "ordinary"
        findings.differences.append(f"{RECORD} calls these the {said} cases, but case {clip(odd[0], 40)} is not one.")


def _signs_of_other_cases(stored: StoredRun) -> list[str]:
    """The version is one hash of all the cases, so only a request or a grade that no longer fits can say which."""
    signs = Findings()
    signs.until_one_differs(
        lambda: check_requests(stored, outsider_of(stored.record), signs), GradeCheck(stored, signs).check
    )
    return signs.differences[:1]


def _check_recording(stored: StoredRun, recording: Responder | None, findings: Findings) -> None:
    """Recorded replies are a column of the cases, so unlike a model's they are covered by the run's id."""
    if recording is None or stored.record["model"]["kind"] != "recorded" or not stored.replies:
        return
    connection = recording.for_cases(stored.cases).connect([], [])

    async def read(case: Case) -> Completion | None:
        try:
            return await connection.call(Request([]), case)
        except CallFailure:
            return None

    async def read_all() -> dict[str, Completion | None]:
        return {case.id: await read(case) for case in stored.cases}

    cells, column = wait_for(read_all()), stored.record["model"]["settings"]["recorded"]
    as_typed = {case.id: as_text(case.get(column)) for case in stored.cases}
    faults, otherwise = [], 0
    for slot, line in stored.replies.items():
        cell, text = cells[slot[0]], line["text"] if is_reply(line) else None
        # evalkit 0.1 took a cell as typed, even where it held a whole message.
        if text not in (cell.reply.text if cell else None, as_typed[slot[0]]):
            was, now = quoted_apart(text or "", as_typed[slot[0]])
            faults.append(f"{place_of(slot, stored.attempts)}: its reply is {was}, but the case records {now}.")
        elif is_reply(line):
            reply = Reply.from_json(line).to_json() | {"tool_calls": line.get("tool_calls") or []}
            stated = (reply, line.get("latency_s"), line.get("served_model"))
            otherwise += not cell or stated != (
                cell.reply.to_json() | {"tool_calls": cell.reply.tool_calls or []},
                cell.latency_s,
                cell.served_model,
            )
    findings.name_first(faults, "reply", "replies")
    if otherwise and not faults:
        replies = count(otherwise, "reply", "replies")
        findings.trust("replies", f"The tool calls, tokens, cost or time of {replies}, which the cases give otherwise.")


def _check_summaries(stored: StoredRun, findings: Findings) -> None:
    """What the record says of its lines, and the hashes that it gives of its own parts."""
    record = stored.record
    bare: Record = {
        **record,
        "model": record["model"] | {"served": [], "fingerprints": []},
        "sampling": None,
        "budget": None,
        "retries": None,
        "time": {"start": record["time"]["start"] if record["time"] else None, "end": None},
    }
    bare.pop("prompt_key", None)
    results: GradedResults = {"score": record["score"], "slices": record["slices"], "criteria": record["criteria"]}
    fresh = closing_record(replace(stored, record=bare), results, changed=False)
    fresh["prompt_key"] = prompt_key(bare) or ""
    if system := record["system_prompt"]:
        text = system["text"]
        fresh["system_prompt"] = system | {"hash": digest_bytes(text.encode(errors="replace")) if text else None}
    stated, given = dict(_summaries(record)), dict(_summaries(fresh))
    if "prompt_key" not in record:
        del given["prompt_key"]
    # A run that was killed never summed up its lines, and one that was resumed may keep a figure from before.
    if one_sided := [path for path in given if bool(stated[path]) != bool(given[path])]:
        findings.trust("settings", f"{RECORD} and its lines don't both give {listing(one_sided)}.")
    both = [path for path in given if stated[path] and given[path]]
    findings.add(compare_figures(RECORD, only(stated, *both), only(given, *both)))
    for said in () if findings.differences else deviations(record, stored):
        if said not in record["deviations"]:
            findings.trust("settings", f"The record's deviations, which lack this one: {said}")


def _summaries(record: Record) -> Iterator[tuple[str, object]]:
    whole: Json = dict(record)
    yield "prompt_key", whole.get("prompt_key")
    for part, names in {
        "model": ("served", "fingerprints"),
        "sampling": ("sent",),
        "budget": ("sent",),
        "retries": ("made",),
        "time": ("first_reply", "last_reply", "reused_replies", "oldest_reused_age_s"),
        "system_prompt": ("hash",),
    }.items():
        for name in names:
            yield f"{part}.{name}", _in_any_order((whole[part] or {}).get(name))


def _in_any_order(value: object) -> object:
    """Values are listed as their replies arrived, and lines are exported in the order of the cases."""
    if isinstance(value, dict):
        return {key: _in_any_order(item) for key, item in value.items()}
    return sorted(value, key=digest) if isinstance(value, list) else value
