"""What a record says about each of the five inputs that decide a score."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from evalkit.hashing import short
from evalkit.models.base import PROVIDER_DEFAULT
from evalkit.types import Json

NONE = "none"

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

    needed: Json
    """Two inputs are known to be the same only if both report all of these."""
    optional: Json = field(default_factory=dict)
    """These count where both report them."""
    absent: Any = None
    """What it means for a fact not to be listed at all."""

    def get(self, name: str) -> Any:
        return (self.needed | self.optional).get(name, self.absent)


def part_of(record: Json, key: str) -> Json:
    return record.get(key) or {}


def _is_outsider(record: Json) -> bool:
    return part_of(record, "model").get("kind") in ("recorded", "app")


def _model(record: Json) -> Facts:
    model = part_of(record, "model")
    needed = {"name": model.get("name")} | ({"version": model.get("version") or NONE} if _is_outsider(record) else {})
    served = ", ".join(sorted(map(str, model.get("served") or ()))) or None
    return Facts(needed, {"served version": served, "weights": model.get("weights"), **part_of(record, "endpoint")})


def _decoding(record: Json) -> Facts:
    asked = {"temperature": None, "max_tokens": None, **part_of(record, "sampling"), **part_of(record, "budget")}
    asked.pop("sent", None)
    needed = {name: asked.pop(name) for name in ("temperature", "max_tokens")}
    return Facts(needed, asked, PROVIDER_DEFAULT if part_of(record, "model").get("kind") == "model" else None)


def _harness(record: Json) -> Facts:
    model, retries = part_of(record, "model"), part_of(record, "retries")
    harness = {name: value for name, value in part_of(record, "harness").items() if name not in _NEVER_A_DIFFERENCE}
    app = (model.get("settings") or {}).get("settings") or {} if model.get("kind") == "app" else {}
    system = app.get("system_prompt") or part_of(record, "system_prompt").get("text")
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


def _task_set(record: Json) -> Facts:
    task_set = part_of(record, "task_set")
    return Facts({"version": short(task_set.get("version") or "") or None}, {"cases": task_set.get("count")})


def _grader(record: Json) -> Facts:
    graders = record.get("graders")
    if graders is None:
        return Facts({"graders": None})
    facts: Json = {"graders": ", ".join(sorted(str(grader.get("name")) for grader in graders)) or "people"}
    for grader in graders:
        described = {key: value for key, value in grader.items() if key not in ("name", "options")}
        for key, value in ((grader.get("options") or {}) | described).items():
            facts[f"{grader.get('name')} {key}"] = NONE if value is None and key not in described else value
    return Facts({"graders": facts.pop("graders")}, facts)


FACTS: dict[str, Callable[[Json], Facts]] = {
    "model": _model,
    "decoding": _decoding,
    "harness": _harness,
    "task_set": _task_set,
    "grader": _grader,
}
