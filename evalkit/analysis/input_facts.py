"""What a record says about each of the five inputs that decide a score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from evalkit.analysis.record_values import model_of
from evalkit.hashing import short
from evalkit.models.base import PROVIDER_DEFAULT
from evalkit.schema import SetupRecord

NONE = "none"
LOGGED = "as logged"
"""Of a system prompt: each conversation's own was sent."""
PROMPT_FACTS = ("prompt", "system prompt", "examples")

_NEVER_A_DIFFERENCE = ("evalkit", "litellm", "draw")
_APP_SETTINGS_RECORDED_ELSEWHERE = (
    "model",
    "provider",
    "endpoint",
    "temperature",
    "top_p",
    "seed",
    "max_tokens",
    "reasoning",
)


@dataclass(frozen=True)
class Facts:
    """What a record says about one input. None is a fact that was not reported."""

    needed: dict[str, object]
    """Two inputs are known to be the same only if both report all of these."""
    optional: dict[str, object] = field(default_factory=dict)
    """These count where both report them."""
    absent: object = None
    """What it means for a fact not to be listed at all."""

    def get(self, name: str) -> object:
        return self.optional[name] if name in self.optional else self.needed.get(name, self.absent)


def _entries(part: Mapping[str, object] | None) -> dict[str, object]:
    """A part of a record, any of which another tool's log may leave out."""
    return dict(part or {})


def _model(record: SetupRecord) -> Facts:
    model = model_of(record)
    needed: dict[str, object] = {"name": model.get("name")}
    if model.get("kind") in ("recorded", "app"):
        needed["version"] = model.get("version") or NONE
    served = ", ".join(sorted(map(str, model.get("served") or ()))) or None
    source = (model.get("settings") or {}).get("source_hash") if model.get("kind") == "app" else None
    optional = {"served version": served, "weights": model.get("weights")} | ({"source code": source} if source else {})
    return Facts(needed, optional | _entries(record.get("endpoint")))


def _decoding(record: SetupRecord) -> Facts:
    asked = (
        {"temperature": None, "max_tokens": None} | _entries(record.get("sampling")) | _entries(record.get("budget"))
    )
    asked.pop("sent", None)
    needed = {name: asked.pop(name) for name in ("temperature", "max_tokens")}
    return Facts(needed, asked, PROVIDER_DEFAULT if model_of(record).get("kind") == "model" else None)


def _harness(record: SetupRecord) -> Facts:
    model, retries = model_of(record), _entries(record.get("retries"))
    harness = {name: value for name, value in record["harness"].items() if name not in _NEVER_A_DIFFERENCE}
    app = (model.get("settings") or {}).get("settings") or {} if model.get("kind") == "app" else {}
    system = app.get("system_prompt") or _entries(record.get("system_prompt")).get("text")
    silent = record.get("system_prompt") is None or "system_prompt" in (model.get("not_reported") or ())
    needed = {"prompt": harness.pop("prompt", None), "system prompt": system or (None if silent else NONE)}
    optional = {name.replace("_", " "): NONE if value in ([], {}) else value for name, value in harness.items()}
    optional |= {
        "tool": harness.get("tool", "evalkit"),
        "retries": retries.get("retries"),
        "timeout": retries.get("timeout_s"),
    }
    if model.get("kind") == "app":
        own = {
            name: value
            for name, value in app.items()
            if name not in (*_APP_SETTINGS_RECORDED_ELSEWHERE, "system_prompt")
        }
        optional["app settings"] = own or NONE
    return Facts(needed, optional)


def _task_set(record: SetupRecord) -> Facts:
    task_set = _entries(record.get("task_set"))
    return Facts({"version": short(str(task_set.get("version") or "")) or None}, {"cases": task_set.get("count")})


def _grader(record: SetupRecord) -> Facts:
    graders = record.get("graders")
    if graders is None:
        return Facts({"graders": None})
    facts: dict[str, object] = {"graders": ", ".join(sorted(str(grader.get("name")) for grader in graders)) or "people"}
    for grader in graders:
        described = {key: value for key, value in grader.items() if key not in ("name", "options")}
        for key, value in ((grader.get("options") or {}) | described).items():
            facts[f"{grader.get('name')} {key}"] = NONE if value is None and key not in described else value
    scale = record.get("scale")
    facts["scale"] = f"{scale['low']} to {scale['high']}" if scale else NONE
    if scale:
        facts["pass mark"], facts["levels"] = scale["pass_at"], scale["levels"] or NONE
    return Facts({"graders": facts.pop("graders")}, facts)


FACTS: dict[str, Callable[[SetupRecord], Facts]] = {
    "model": _model,
    "decoding": _decoding,
    "harness": _harness,
    "task_set": _task_set,
    "grader": _grader,
}


def facts_side_by_side(name: str, records: Sequence[SetupRecord]) -> list[Facts]:
    """Where one run replaced the cases' own system prompts, a run on those cases that gave none sent theirs."""
    replacing = (record for record in records if _entries(record.get("system_prompt")).get("replaces_logged"))
    logged = [_task_set(record).get("version") for record in replacing]
    return [
        replace(facts, needed=facts.needed | {"system prompt": LOGGED})
        if (facts := FACTS[name](record)).needed.get("system prompt") == NONE
        and _task_set(record).get("version") in logged
        else facts
        for record in records
    ]
