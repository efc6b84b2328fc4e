"""What a run will ask and how it will be graded, and the keys that say which runs and replies are the same."""

import os
import secrets
from collections.abc import Sequence, Set
from dataclasses import dataclass, field

from evalkit.bulk import in_bulk
from evalkit.cases.caseset import CaseSet, describe_cases, is_holdout
from evalkit.cases.checks import run_warnings
from evalkit.errors import EvalkitError
from evalkit.graders.base import Grader
from evalkit.graders.grading import prepare_graders
from evalkit.hashing import digest, digest_bytes, short
from evalkit.models.base import Responder
from evalkit.models.model import Model
from evalkit.models.recorded import Recorded
from evalkit.runs.store import folder_name
from evalkit.runs.stored import Slot, StoredRun
from evalkit.schema import (
    HarnessRecord,
    PlannedRecord,
    ResponderRecord,
    ReuseKeys,
    SetupRecord,
    ToolsRecord,
)
from evalkit.types import Attachment, Case, Request, as_text, fold_header
from evalkit.workload.criteria import criterion_settings
from evalkit.workload.prompts import build_request, logged_system
from evalkit.workload.spec import WorkloadSpec, prompt_columns, prompt_warnings
from evalkit.workload.tools import Toolbox


@dataclass(frozen=True, slots=True)
class Job:
    """One attempt at one case."""

    case: Case
    attempt: int
    request: Request
    key: str
    """A stored reply with this key answers this job."""

    @property
    def slot(self) -> Slot:
        return self.case.id, self.attempt


@dataclass
class Plan:
    setup: PlannedRecord
    """The part of the record that is known before the first call."""
    cases: list[Case]
    jobs: list[Job]
    graders: list[Grader]
    responder: Responder | None = None
    """None when regrading: the replies are those of `source`, and no others are asked for."""
    source: StoredRun | None = None
    toolbox: Toolbox = field(default_factory=Toolbox)
    example_files: Sequence[Attachment] = ()
    former_keys: Set[str] = frozenset()
    """What evalkit 0.1 would have asked, where it sent a logged system prompt as well as the workload's."""
    prompt_name: str | None = None

    @property
    def id(self) -> str:
        return run_id(self.setup, self.setup["keys"])

    @property
    def draw(self) -> int:
        return self.setup["harness"].get("draw") or 1

    @property
    def judges(self) -> list[Responder]:
        return _judges(self.graders)

    @property
    def default_concurrency(self) -> int:
        """What suits the slowest model that will be called. Recorded replies wait on nothing but their graders."""
        called = [model for model in (self.responder, *self.judges) if model and not isinstance(model, Recorded)]
        return min((model.default_concurrency for model in called), default=os.cpu_count() or 1)

    @property
    def asks_a_model(self) -> bool:
        """Whether its replies are as evalkit received them from a provider, now or in the run that is regraded."""
        return self.setup["model"]["kind"] == "model" and not (self.source and "export" in self.source.record)

    @property
    def rule_based(self) -> bool:
        """Whether stored results can be taken as they are. Users' own code runs again every time."""
        return not self.toolbox.executes and all(grader.rule_based for grader in self.graders)


def run_id(setup: SetupRecord, keys: ReuseKeys, *, with_roles: bool = True) -> str:
    """Without the roles it is the id that evalkit 0.1 gave."""
    decided_by: list[object] = [setup["workload"], setup["task_set"]["version"], keys["requests"], setup["graders"]]
    if "scale" in setup:
        decided_by.append(setup["scale"])
    columns = setup["task_set"]["columns"]
    # These two move the likely range and the grades, while the cases' version stays as it is.
    if with_roles and (roles := {role: fold_header(columns[role]) for role in ("group", "grader") if role in columns}):
        decided_by.append(roles)
    return f"{folder_name(setup['workload'])}-{short(digest(decided_by))}"


def responder_key(responder: Responder) -> str:
    return digest(responder.identity())


def call_key(responder: str, request: Request, *more: object) -> str:
    return digest([responder, request.messages, request.tools, *more])


def key_salt(draw: int, run_tools: ToolsRecord | None, *, reusable: bool) -> list[object]:
    """What else goes into the keys of a run's replies. `run_tools` is None unless tools are carried out."""
    return [draw, run_tools, None if reusable else secrets.token_hex()]


@in_bulk()
def plan_run(workload: WorkloadSpec, responder: Responder, *, attempts: int, draw: int, holdout: bool) -> Plan:
    workload.check()
    cases = chosen_cases(workload.cases, holdout)
    # A grader's options go into the record, so labels found only in held-out cases must not reach them.
    whole = [case for case in cases.whole if holdout or not is_holdout(case)]
    scale, prepared = workload.rating_scale, prepare_graders(workload.graders, cases, whole)
    graders = [grader.beside(workload.folder).on_scale(scale) for grader in prepared]
    responder = responder.beside(workload.folder).for_cases(cases.whole)
    # An app or a recording brings its own loop, so that one workload can compare it with a model.
    toolbox = workload.toolbox if isinstance(responder, Model) else workload.toolbox.without_functions()
    who = responder_key(responder)
    salt = key_salt(draw, toolbox.describe() if toolbox.executes else None, reusable=responder.reusable)
    jobs: list[Job] = []
    former_keys: set[str] = set()
    for case in cases:
        # Nothing is sent to a recording, so it keeps its keys, and with them people's grades.
        request = build_request(workload, case, both_systems=isinstance(responder, Recorded))
        if workload.system and logged_system(case) and not isinstance(responder, Recorded):
            former = build_request(workload, case, both_systems=True)
            former_keys.add(f"{call_key(who, former, responder.reads(case), salt)}/1")
        asked = call_key(who, request, responder.reads(case), salt)
        jobs += [Job(case, attempt, request, f"{asked}/{attempt}") for attempt in range(1, attempts + 1)]
    described = responder.describe()
    system = workload.system or reported_system_prompt(described)
    reads = prompt_columns(workload.prompt, workload.system, cases)
    examples = [example.to_json() for example in workload.examples]
    harness = HarnessRecord(prompt=workload.prompt, examples=examples, attempts=attempts, draw=draw)
    setup: PlannedRecord = {
        "workload": workload.name,
        "objective": workload.objective,
        "model": described["model"],
        "endpoint": described["endpoint"],
        "sampling": described["sampling"],
        "budget": described["budget"],
        "retries": described["retries"],
        "system_prompt": {"text": system, "hash": digest_bytes(system.encode(errors="replace")) if system else None},
        "harness": {**harness, **toolbox.describe()},
        "task_set": describe_cases(cases) | {"holdout": holdout, "held_out": sum(map(is_holdout, workload.cases))},
        "graders": [grader.describe() for grader in graders],
        "criteria_settings": [criterion_settings(criterion) for criterion in workload.criteria],
        "warnings": [*prompt_warnings(workload), *run_warnings(cases, reads=reads)],
        "keys": {"requests": digest(sorted(job.key for job in jobs)), "responders": [who, *_judge_keys(graders)]},
    }
    if former_keys and setup["system_prompt"]:
        setup["system_prompt"]["replaces_logged"] = True
    if scale:
        setup["scale"] = scale.to_json()
    if workload.stakes:
        setup["stakes"] = workload.stakes
    example_files = [file for example in workload.examples for file in example.files.values()]
    name = workload.own_prompt.name
    return Plan(
        setup,
        list(cases),
        jobs,
        graders,
        responder,
        toolbox=toolbox,
        example_files=example_files,
        former_keys=former_keys,
        prompt_name=name,
    )


def plan_regrade(source: StoredRun, graders: Sequence[Grader], cases: CaseSet) -> Plan:
    """Grade the replies of `source` again. `cases` are its own, perhaps with corrected expected values."""
    prepared = [grader.on_scale(source.scale) for grader in prepare_graders(graders, cases, cases.whole)]
    record = source.record
    keys = record.get("keys") or {"requests": digest([source.id, [*source.replies.values()]]), "responders": []}
    setup: PlannedRecord = {
        "workload": record["workload"],
        "objective": record["objective"],
        "model": record["model"],
        "endpoint": record["endpoint"],
        "sampling": record["sampling"],
        "budget": record["budget"],
        "retries": record["retries"],
        "system_prompt": record["system_prompt"],
        "harness": record["harness"],
        "task_set": record["task_set"] | {"version": cases.version},
        "graders": [grader.describe() for grader in prepared],
        "criteria_settings": record["criteria_settings"],
        "warnings": record["warnings"],
        "keys": {"requests": keys["requests"], "responders": [*keys["responders"][:1], *_judge_keys(prepared)]},
        "regraded_from": source.id,
    }
    if source.scale:
        setup["scale"] = source.scale.to_json()
    if "stakes" in record:
        setup["stakes"] = record["stakes"]
    jobs = [
        Job(case, attempt, Request([]), source.replies[case.id, attempt].get("key") or source.id)
        for case in cases
        for attempt in range(1, source.attempts + 1)
        if (case.id, attempt) in source.replies
    ]
    return Plan(setup, list(cases), jobs, prepared, source=source)


def reported_system_prompt(described: ResponderRecord) -> str | None:
    """An app has a system prompt of its own, and may give it in its settings."""
    return as_text((described["model"].get("settings", {}).get("settings") or {}).get("system_prompt")) or None


def _judges(graders: Sequence[Grader]) -> list[Responder]:
    return [model for grader in graders for model in grader.models()]


def _judge_keys(graders: Sequence[Grader]) -> list[str]:
    return [responder_key(model) for model in _judges(graders)]


def chosen_cases(cases: CaseSet, holdout: bool) -> CaseSet:
    if not cases:
        raise EvalkitError("No result: the workload has no cases. Add some to its file, or with cases.edit().")
    chosen = [case for case in cases if is_holdout(case) == holdout]
    if not chosen and holdout:  # A sample leaves them behind.
        chosen = [case for case in cases.whole if is_holdout(case)]
    if not chosen and holdout:
        raise EvalkitError("No case is held out. Add a column named 'holdout' with yes beside the private cases.")
    if not chosen:
        raise EvalkitError("Every case is held out. Pass holdout=True to run them, or clear the 'holdout' column.")
    return cases if chosen == list(cases) else cases.with_cases(chosen)
