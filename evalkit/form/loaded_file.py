"""A workload file as far as it can be loaded, and how that reads without the form."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from evalkit import log_columns
from evalkit.analysis.forecast import ForecastLine
from evalkit.cases.caseset import CaseSet, is_holdout
from evalkit.errors import EvalkitError
from evalkit.form.case_file import Layout, case_options
from evalkit.form.problems import Problem
from evalkit.form.prompt_edits import is_hidden
from evalkit.graders.label import Label
from evalkit.graders.named_function import PYTHON
from evalkit.graders.registry import grader_settings
from evalkit.models.base import Responder
from evalkit.models.named_app import NamedApp
from evalkit.models.recorded import Recorded
from evalkit.preview.workload import ReadableMessage, readable_messages
from evalkit.scale import Scale, scale_from
from evalkit.trust.reach import Reach
from evalkit.types import CORE_COLUMNS, Case, Json, as_text
from evalkit.ui.render import render
from evalkit.wording import count, listing, money
from evalkit.workload.criteria import describe_criterion
from evalkit.workload.file import WorkloadFile
from evalkit.workload.own_code import is_function
from evalkit.workload.prompts import build_request
from evalkit.workload.spec import WorkloadSpec, prompt_columns

MOST_CHECKED = 2_000

_CASES_OFFERED = 200
_MOST_LABELS = 30
_REPLY_WORDS = re.compile(r"repl(y|ies)|response|output|answer|predict|completion|\bbot\b", re.IGNORECASE)
_SETTING_WORDS = {"api_base": "address", "api_key_env": "the key named", "max_tokens": "longest reply in tokens"}


@dataclass
class LoadedFile:
    """A part that is faulty is left out, and has a line in `problems`: where it is, and what to do."""

    path: Path
    settings: WorkloadFile | None = None
    cases: CaseSet = field(default_factory=CaseSet)
    layout: Layout = field(default_factory=Layout)
    unanswered: list[Case] = field(default_factory=list)
    """Those of the whole file that lack an answer which a grader needs."""
    variants: dict[str | None, WorkloadSpec] = field(default_factory=dict)
    """The workload with each sound prompt, by its name. Hidden ones are among them."""
    models: list[Responder] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    reach: Reach | None = None
    unapproved: frozenset[str] = frozenset()
    """The concerns in its reach that the user has yet to agree to."""
    missing_keys: list[str] = field(default_factory=list)
    forecast: list[ForecastLine] = field(default_factory=list)

    @property
    def name(self) -> str:
        return (self.settings and self.settings.name) or self.path.stem

    @property
    def to_run(self) -> dict[str | None, WorkloadSpec]:
        return {
            name: each for name, each in self.variants.items() if self.settings and not is_hidden(self.settings, name)
        }

    @property
    def workload(self) -> WorkloadSpec | None:
        """With the first prompt that would be run."""
        return next(iter(self.to_run.values()), None)

    @property
    def uses_local_model(self) -> bool:
        return any(model.name.partition("/")[0] == "local" for model in self.models)

    @property
    def recorded_columns(self) -> list[str]:
        return [model.file_entry()["recorded"] for model in self.models if isinstance(model, Recorded)]

    @property
    def asks_no_model(self) -> bool:
        return len(self.recorded_columns) == len(self.models) > 0

    @property
    def case_file(self) -> Path | None:
        """The file that the cases can be mended in. A log is never written to, nor a file with unreadable rows."""
        is_whole = log_columns.LAST_REPLY not in self.cases.columns and not case_options(self.settings).get(
            "skip_bad_rows"
        )
        return self.cases.origin.path if self.cases and is_whole else None

    @property
    def columns_read(self) -> list[str]:
        """Those that a prompt or a rubric names, and those that hold replies."""
        texts = [as_text(self.settings.graders if self.settings else None)]
        texts += [f"{each.system or ''}\n{each.prompt}" for each in self.variants.values()]
        return [*prompt_columns("\n".join(texts), None, self.cases), *self.recorded_columns]

    @property
    def reply_column(self) -> str | None:
        """The likeliest to hold replies made elsewhere: a log's own, or else the one with the most text."""
        cases = self.shown_cases
        if log_columns.LAST_REPLY in self.cases.columns:
            return log_columns.LAST_REPLY
        columns = [name for name in self.cases.columns if name not in CORE_COLUMNS]

        def likelihood(name: str) -> tuple[bool, int]:
            texts = [value for case in cases if isinstance(value := case.get(name), str)]
            return bool(_REPLY_WORDS.search(name)), sum(map(len, texts))

        return max(columns, key=likelihood, default=None)

    @property
    def shown_cases(self) -> list[Case]:
        return list(islice((case for case in self.cases if not is_holdout(case)), _CASES_OFFERED))

    @property
    def columns(self) -> list[str]:
        """Without `id`, unless the cases came with their own."""
        own_ids = any("id" in case.roles for case in islice(self.cases, 1))
        return [column for column in self.cases.columns if own_ids or column != "id"]

    @property
    def labels(self) -> list[str]:
        """The answers that the first grader chooses among, where they are few enough to list in a prompt."""
        grader = next(iter(self.workload.graders), None) if self.workload else None
        labels = list(grader.for_cases(self.cases.whole).labels or ()) if isinstance(grader, Label) else []
        return labels if len(labels) <= _MOST_LABELS else []

    def messages(self, case: Case | None, prompt: str | None) -> list[ReadableMessage]:
        workload = self.variants.get(prompt)
        return readable_messages(build_request(workload, case).messages) if workload and case else []


def form_part(part: str, **context: Any) -> str:
    """One of the macros in form.html."""
    return render("form/form.html", part=part, context=context).strip()


def facts_of(draft: LoadedFile) -> list[tuple[str, list[str]]]:
    source = draft.cases.origin.source
    facts = {
        "Cases": [count(len(draft.cases), "case") + (f" from {source}" if source else "")] if draft.cases else [],
        "Prompts": [name for name in draft.to_run if name],
        "Models": [_model_words(model) for model in draft.models],
        "Attempts": [str(draft.settings.attempts)] if draft.settings else [],
    }
    if draft.workload:
        facts["Graded by"] = [_grader_words(grader_settings(each)) for each in draft.workload.graders] or ["a person"]
        facts["Scale"] = scale.in_words() if (scale := draft.workload.rating_scale) else []
        facts["Criteria"] = [describe_criterion(criterion) for criterion in draft.workload.criteria]
        volume, cost = draft.workload.stakes.get("volume"), draft.workload.stakes.get("failure_cost")
        facts["Cases a month"] = [f"{volume:,.0f}"] if volume else []
        facts["A failure costs"] = [] if cost is None else [f"its {cost}" if isinstance(cost, str) else money(cost)]
    return [(label, values) for label, values in facts.items() if values]


def _model_words(model: Responder) -> str:
    if isinstance(model, NamedApp):
        version = model.file_entry()["version"]
        return _with_options(f"the app {model.code.reference}", {"version": version} if version else {})
    settings = {_SETTING_WORDS.get(key, key): value for key, value in model.file_entry().items() if key != "name"}
    if "response_format" in settings:
        del settings["response_format"]
        return f"{_with_options(model.name, settings)}, held to a set format"
    return _with_options(model.name, settings)


def _grader_words(settings: str | Json) -> str:
    if is_function(settings):
        return f"the function {settings[PYTHON]}"
    return settings if isinstance(settings, str) else _with_options(*next(iter(settings.items())))


def _with_options(name: str, options: Json) -> str:
    given = listing((f"{key} {as_text(value)}" for key, value in options.items()), limit=len(options))
    return f"{name}, with {given}" if given else name


def readable_scale(settings: WorkloadFile) -> Scale | None:
    """As much as makes sense of what a file says. The form lists the rest as a problem."""
    for pass_at in (settings.pass_at, None):
        with suppress(EvalkitError):
            return scale_from(settings.scale, pass_at)
    return None
