"""Rebuilding a run from its record. The record may be a stranger's, so nothing that it names is touched yet."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from evalkit.cases.caseset import CaseSet, Origin
from evalkit.errors import EvalkitError
from evalkit.graders.base import Grader
from evalkit.graders.function import Absent
from evalkit.graders.judge import Judge
from evalkit.graders.registry import from_record
from evalkit.models.base import Responder
from evalkit.models.catalogue import provider_of
from evalkit.models.model import Model
from evalkit.models.parameters import BUDGET, SAMPLING
from evalkit.models.prices import estimate_tokens
from evalkit.runs.fresh import fresh_draws
from evalkit.runs.store import read_record, run_folders
from evalkit.runs.stored import StoredRun
from evalkit.schema import CriterionSettings, Record
from evalkit.types import Case, Json, as_text
from evalkit.wording import count, listing, money
from evalkit.workload.criteria import check_criteria, criterion_from_settings
from evalkit.workload.prompts import build_request
from evalkit.workload.spec import WorkloadSpec

_MARK = "[withheld"


@dataclass(frozen=True)
class StandIn:
    """What the user gave in place of a retired deployment."""

    model: str | None = None
    api_base: str | None = None
    api_key_env: str | None = None


class Destination(TypedDict):
    model: str
    endpoint: str
    key_variable: str | None
    secrets_sent: list[str]
    """The variables whose values go to an address that is not a provider's own."""


class RerunTerms(TypedDict):
    """All that the user is agreeing to."""

    workload: str
    calls: int
    model: Destination
    judges: list[Destination]
    runs_code: bool
    likely_cost_usd: float | None
    judging_cost_usd: float | None


class Rerun:
    """The same workload and settings, ready to be asked afresh."""

    def __init__(self, stored: StoredRun, stand_in: StandIn) -> None:
        self._stored = stored
        _check_repeatable(stored.record)
        self.model = _model(stored.record, stand_in)
        self.workload = _workload(stored, _graders(stored.record, stand_in))
        self.holdout = bool(stored.record["task_set"].get("holdout"))
        self._requests = [build_request(self.workload, case) for case in self.workload.cases]
        self._check_whole()

    def draw(self, runs_dir: Path) -> int:
        """One that no finished or fresh run here has used, so every reply is new and a rerun cut short resumes."""
        draws = [self._stored.record["harness"].get("draw") or 1]
        for folder in run_folders(runs_dir):
            with suppress(EvalkitError):
                record = read_record(folder)
                if record.get("complete"):
                    draws.append(record["harness"].get("draw") or 1)
        draw, taken = max(draws) + 1, fresh_draws(runs_dir)
        while draw in taken:
            draw += 1
        return draw

    def terms(self) -> RerunTerms:
        usage = self._stored.record["usage"]
        graders = self.workload.graders
        judges = [one.model if isinstance(one, Judge) else model for one in graders for model in one.models()]
        return {
            "workload": self._stored.workload,
            "calls": len(self._requests) * self._stored.attempts,
            "model": _destination(self.model),
            "judges": list(map(_destination, judges)),
            "runs_code": any(entry.get("kind") == "code" for entry in self._stored.record.get("graders") or ()),
            "likely_cost_usd": self._likely_cost(),
            "judging_cost_usd": usage["judges"]["cost_usd"] if usage and usage["judges"] else None,
        }

    def _likely_cost(self) -> float | None:
        """At today's price. The record's word for the tokens sent counts only where it exceeds our own estimate."""
        usage, price = self._stored.record["usage"], self.model.token_price()
        if self.model.endpoint().weights:
            return 0.0
        if price is None or usage is None or usage["output_tokens"] is None or not usage["replies"]:
            return None
        scale = len(self._requests) * self._stored.attempts / usage["replies"]
        sent = max(
            (usage.get("input_tokens") or 0) * scale, sum(map(estimate_tokens, self._requests)) * self._stored.attempts
        )
        return price.cost(round(sent), round(usage["output_tokens"] * scale))

    def _check_whole(self) -> None:
        graders = [grader.options() for grader in self.workload.graders]
        needed = [graders, *(r.messages for r in self._requests), *(case.expected for case in self.workload.cases)]
        export = self._stored.record.get("export")
        withheld = export["withheld"] if export else []
        if withheld and _MARK in as_text(needed):
            raise _cannot(f"text that it needs was withheld. {' '.join(withheld)} Ask for an export that includes it")
        if missing := {file.name for request in self._requests for file in request.files if file.content is None}:
            raise _cannot(f"the evidence lacks the attached {listing(sorted(missing), limit=3, quote=True)}")


def terms_in_words(terms: RerunTerms) -> Iterator[str]:
    yield f"Repeating {terms['workload']} takes {count(terms['calls'], 'new call')}."
    for role, destination in (("Model", terms["model"]), *(("Judge", judge) for judge in terms["judges"])):
        yield f"{role}: {destination['model']}"
        yield f"  Endpoint: {destination['endpoint']}"
        yield f"  Key variable: {destination['key_variable'] or 'none'}"
        if destination["secrets_sent"]:
            yield (
                f"  Take care: this sends the value of {listing(destination['secrets_sent'], limit=99)} to an address "
                "that is not a provider's own. Go on only if you trust it."
            )
    if terms["runs_code"]:
        yield "The cases' own test code will be run on the replies, in the sandbox."
    judging = f", and {money(terms['judging_cost_usd'])} for grading" if terms["judges"] else ""
    yield f"Likely cost: {money(terms['likely_cost_usd'])}{judging}."


def _check_repeatable(record: Record) -> None:
    if imported := record.get("imported"):
        raise _cannot(f"it was imported from {imported.get('tool')}. Repeat it with that tool")
    if record["harness"].get("step_limit") is not None:
        raise _cannot("its tools are Python code, which a record does not hold. Run the notebook that made it")


def _model(record: Record, stand_in: StandIn) -> Model:
    described = record["model"]
    if described.get("kind") != "model" and not stand_in.model:
        source = "a column of the cases" if described.get("kind") == "recorded" else "its author's own code"
        raise _cannot(f"its replies came from {source}. Name a model to ask instead, with --model")
    settings: Json = dict(described["settings"]) if described.get("kind") == "model" else {}
    address = (record.get("endpoint") or {}).get("address") or ""
    if settings and address.startswith("http") and address != Model(**settings).endpoint().address:
        # The address came from a variable on the author's computer.
        settings |= {"api_base": address, "api_key_env": described.get("key_variable")}
    if stand_in.model and stand_in.model != settings.get("name"):
        same_provider = provider_of(stand_in.model) == provider_of(settings.get("name", ""))
        kept = (
            settings.keys() - {"price", "base_model"} if same_provider else (*SAMPLING, *BUDGET, "timeout", "retries")
        )
        settings = {name: value for name, value in settings.items() if name in kept} | {"name": stand_in.model}
    given = {"api_base": stand_in.api_base, "api_key_env": stand_in.api_key_env}
    settings |= {name: value for name, value in given.items() if value}
    return Model(**settings)


def _graders(record: Record, stand_in: StandIn) -> list[Grader]:
    """A judge or reader that was served from the tested model's address moves with it."""
    retired = (record["model"].get("settings") or {}).get("api_base")
    graders = []
    for entry in record.get("graders") or ():
        option = "model" if entry.get("kind") == "judge" else "reader"
        judge = entry["options"].get(option)
        if stand_in.api_base and retired and isinstance(judge, dict) and judge.get("api_base") == retired:
            entry = entry | {"options": entry["options"] | {option: judge | {"api_base": stand_in.api_base}}}
        graders.append(from_record(entry))
    if absent := [grader.name for grader in graders if isinstance(grader, Absent)]:
        raise _cannot(
            f"the grader {listing(absent, quote=True)} is Python code, which a record does not hold. "
            "Run the notebook that made it"
        )
    return graders


def _workload(stored: StoredRun, graders: list[Grader]) -> WorkloadSpec:
    record, harness = stored.record, stored.record["harness"]
    task_set = record["task_set"]
    origin = Origin(
        task_set.get("name") or "cases",
        task_set.get("source"),
        None,
        task_set.get("subset"),
        task_set.get("selection") or {},
    )
    cases = CaseSet(stored.cases, origin)
    return WorkloadSpec(
        stored.workload,
        cases=cases,
        prompt=harness["prompt"] or "",
        graders=graders,
        objective=record.get("objective"),
        system=record["system_prompt"]["text"] if record["system_prompt"] else None,
        examples=[Case.from_json(line, task_set.get("columns")) for line in harness.get("examples") or ()],
        tools=harness.get("tools") or (),
        criteria=[settings for settings in record.get("criteria_settings") or () if _applies(settings, cases)],
        scale=stored.scale and stored.scale.setting(),
        pass_at=stored.scale.pass_at if stored.scale else None,
    )


def _applies(criterion: CriterionSettings, cases: CaseSet) -> bool:
    """It may be about cases that the run left out."""
    try:
        check_criteria([criterion_from_settings(criterion)], cases)
    except EvalkitError:
        return False
    return True


def _destination(model: Responder) -> Destination:
    if not isinstance(model, Model):
        raise _cannot("its judge's verdicts were recorded, so they can't be asked for again")
    endpoint = model.endpoint()
    variables, weights = endpoint.variables, endpoint.weights
    address = endpoint.address or f"{endpoint.provider}'s own servers"
    if weights:
        source = "the folder" if isinstance(weights, Path) else "Hugging Face's"
        address = f"this computer, with weights from {source} {weights}"
    return {
        "model": repr(model),
        "endpoint": address,
        "key_variable": ", ".join(variables) or None,
        "secrets_sent": variables if endpoint.is_custom else [],
    }


def _cannot(why: str) -> EvalkitError:
    return EvalkitError(f"This run can't be repeated from its record: {why}.")
