"""Calls made on the way to a reply or a grade, such as a judge's. They are stored and reused like any reply."""

from collections.abc import Callable, Iterable
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.graders.base import Ask, StopRun
from evalkit.models.base import CallFailure, Responder
from evalkit.models.raw_reply import fault_in
from evalkit.runs.caller import Caller
from evalkit.runs.plan import call_key, responder_key
from evalkit.runs.reuse import reprice, reusable_calls
from evalkit.runs.stored_faults import note_replacement
from evalkit.schema import CallLine, ErrorLine, RequestRecord, is_error, is_reply
from evalkit.types import Case, Reply, Request


class StoredCalls:
    def __init__(
        self,
        caller: Caller,
        runs_dir: Path,
        own: Iterable[CallLine],
        save: Callable[[CallLine], None],
        run: str | None = None,
    ) -> None:
        """`run` is the id of the run that they are for, if any."""
        self._run = run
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
        if not responder.reusable:
            return await self._ask(responder, who, key, request, case, attempt, role)
        async with self._caller.traffic.asking[key]:  # Another run may be asking the same just now.
            return await self._ask(responder, who, key, request, case, attempt, role)

    def for_grading(self, case: Case, attempt: int, draw: int) -> Ask:
        """How the graders of one reply ask a judge or a reader."""

        async def ask(judge: Responder, request: Request) -> Reply:
            try:
                line = await self.ask(judge, request, case, attempt=attempt, draw=draw, role="judge")
            except StopRun:
                raise
            except EvalkitError as error:  # A missing key or a full disk is no fault of this one grade.
                raise StopRun(str(error)) from None
            if is_error(line):
                raise CallFailure("case", line["error"]["message"])
            return Reply.from_json(line)

        return ask

    async def _ask(
        self, responder: Responder, who: str, key: str, request: Request, case: Case, attempt: int, role: str
    ) -> CallLine | ErrorLine:
        traffic = self._caller.traffic
        own = self._own.get(key) if responder.reusable else None
        if own and not fault_in(own):
            return own
        if responder.reusable and who not in self._elsewhere:
            self._elsewhere[who] = reusable_calls(self._runs_dir, who)
        line = traffic.answered.get(key) or self._elsewhere.get(who, {}).get(key)
        if line is None or fault_in(line):
            async with traffic.lane(responder).limit(role, traffic.size(responder)):
                answer = await self._caller.call(responder, request, case, attempt)
            if not is_reply(answer):
                return answer
            note_replacement(answer, line or own)
            line = {**answer, "role": role, "model": responder.name, "key": key}
            if role != "step":  # An agent's transcript is in its reply already.
                line["request"] = request_record(request)
            if responder.reusable and self._run:
                traffic.answered[key] = line | {"reused_from": self._run}
        reprice(line, responder)
        self._save(line)
        self._own[key] = line
        return line


def stored_call_key(who: str, responder: Responder, request: Request, case: Case, attempt: int, draw: int) -> str:
    return call_key(who, request, responder.reads(case), case.id, attempt, draw)


def request_record(request: Request) -> RequestRecord:
    return {"messages": request.messages, "tools": request.tools} if request.tools else {"messages": request.messages}
