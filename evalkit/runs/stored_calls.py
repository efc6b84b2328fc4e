"""Calls made on the way to a reply or a grade, such as a judge's. They are stored and reused like any reply."""

from collections.abc import Callable, Iterable
from pathlib import Path

from evalkit.models.base import Responder
from evalkit.models.raw_reply import fault_in
from evalkit.runs.caller import Caller
from evalkit.runs.plan import call_key, responder_key
from evalkit.runs.reuse import reprice, reusable_calls
from evalkit.runs.stored_faults import note_replacement
from evalkit.schema import CallLine, ErrorLine, RequestRecord, is_reply
from evalkit.types import Case, Request


class StoredCalls:
    def __init__(
        self, caller: Caller, runs_dir: Path, own: Iterable[CallLine], save: Callable[[CallLine], None]
    ) -> None:
        self._caller = caller
        self._runs_dir = runs_dir
        self._own = {line.get("key"): line for line in own}
        self._elsewhere: dict[str, dict[str, CallLine]] = {}
        self._save = save

    async def ask(
        self, responder: Responder, request: Request, case: Case, *, attempt: int, draw: int, role: str
    ) -> CallLine | ErrorLine:
        """`role` says what the call was for: `judge`, `step` and so on."""
        who = responder_key(responder)
        key = stored_call_key(who, responder, request, case, attempt, draw)
        own = self._own.get(key) if responder.reusable else None
        if own and not fault_in(own):
            return own
        if responder.reusable and who not in self._elsewhere:
            self._elsewhere[who] = reusable_calls(self._runs_dir, who)
        line = self._elsewhere.get(who, {}).get(key)
        if line is None or fault_in(line):
            answer = await self._caller.call(responder, request, case, attempt)
            if not is_reply(answer):
                return answer
            note_replacement(answer, line or own)
            line = {**answer, "role": role, "model": responder.name, "key": key}
            if role != "step":  # An agent's transcript is in its reply already.
                line["request"] = request_record(request)
        reprice(line, responder)
        self._save(line)
        self._own[key] = line
        return line


def stored_call_key(who: str, responder: Responder, request: Request, case: Case, attempt: int, draw: int) -> str:
    return call_key(who, request, responder.reads(case), case.id, attempt, draw)


def request_record(request: Request) -> RequestRecord:
    return {"messages": request.messages, "tools": request.tools} if request.tools else {"messages": request.messages}
