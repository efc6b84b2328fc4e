"""Whether the record describes the model, app or recording that its replies were asked of.

Nothing here builds a `Model`, which would read this computer's variables and might download weights.
"""

from collections.abc import Mapping

from evalkit.evidence.verify.figures import compare_figures
from evalkit.evidence.verify.findings import Findings
from evalkit.hashing import digest
from evalkit.models.app import App
from evalkit.models.base import PROVIDER_DEFAULT, Responder, describe_outsider
from evalkit.models.endpoints import Endpoint
from evalkit.models.keys import HIDDEN
from evalkit.models.parameters import BUDGET, SAMPLING, SERVER, only
from evalkit.models.settings import model_from_settings
from evalkit.models.spec import model_identity
from evalkit.runs.stored import RECORD
from evalkit.schema import EndpointRecord, Record, ResponderRecord
from evalkit.types import Json, as_text
from evalkit.wording import clip

KINDS = ("model", "app", "recorded")


def outsider_of(record: Record) -> Responder | None:
    """A recording or an app, good for what it reads of a case. None for a model."""
    model = record["model"]
    if model["kind"] == "recorded":
        return model_from_settings({"recorded": None, **model["settings"]})
    if model["kind"] == "app":
        return App(str, name=model["settings"]["app"], version=model["settings"]["version"])
    return None


def check_responder(record: Record, outsider: Responder | None, findings: Findings) -> None:
    settings = record["model"]["settings"]
    if outsider is None:
        described, endpoint = _described_model(record), endpoint_of(record)
        address = endpoint.url if endpoint.is_custom else None
        identity = model_identity(settings, _decoding(record), address, record["model"].get("weights"))
    else:
        reported = settings.get("settings") or {}
        described, identity = describe_outsider(outsider, "", settings.get("version"), reported), settings
    if record["keys"]["responders"][0] != digest(identity):
        if HIDDEN in as_text(identity):
            findings.trust("settings", "The model's name, address and settings, since a key among them is hidden.")
        else:
            findings.differences.append(
                f"{RECORD} names the model {clip(str(record['model']['name']), 60)}, but the replies were asked "
                "under another name, address or settings."
            )
    if not findings.differences:
        findings.add(compare_figures(RECORD, _shown(record), _shown(described)))


def _shown(described: ResponderRecord) -> Json:
    """What readers are told of the model, as far as it follows from the settings."""
    return {
        "model": only(described["model"], "name", "version", "not_reported"),
        "endpoint": described["endpoint"],
        "sampling": _asked(described["sampling"]),
        "budget": _asked(described["budget"]),
    }


def _asked(parameters: Mapping[str, object] | None) -> Json:
    return {name: value for name, value in (parameters or {}).items() if name != "sent" and value != PROVIDER_DEFAULT}


def _decoding(record: Record) -> Json:
    """The embedded model adds defaults of its own to the settings."""
    given = only(record["model"]["settings"], *SAMPLING, *BUDGET, *SERVER)
    return _asked(record["sampling"]) | _asked(record["budget"]) | given if record["model"].get("weights") else given


def endpoint_of(record: Record) -> Endpoint:
    """The address may have come from a variable on the author's computer, and then only the record has it."""
    settings, stated = record["model"]["settings"], record["endpoint"] or {}
    prefix, slash, _ = settings["name"].partition("/")
    address = settings.get("api_base") or stated.get("address")
    return Endpoint(prefix if slash else stated.get("provider"), None if address == PROVIDER_DEFAULT else address, None)


def _described_model(record: Record) -> ResponderRecord:
    settings, name = record["model"]["settings"], record["model"]["settings"]["name"]
    endpoint, decoding = endpoint_of(record), _decoding(record)
    address = endpoint.url or endpoint.address or PROVIDER_DEFAULT
    if weights := record["model"].get("weights"):
        spellings = ("local", f"local/{weights['name']}", f"local/{weights['name']}@{weights['revision']}")
        stated, address = str(record["model"]["name"]), "this computer"
        # It may have been asked for by a branch's name, and the settings always give the commit.
        name = stated if stated.partition("@")[0] in spellings and name in spellings[1:] else spellings[-1]
    where: EndpointRecord = {"provider": endpoint.provider, "address": address}
    for routing in ("api_version", "base_model"):
        if routing in settings:
            where[routing] = settings[routing]
    return {
        "model": {"name": name, "kind": "model"},
        "endpoint": where,
        "sampling": only(decoding, *SAMPLING),
        "budget": only(decoding, *BUDGET, *SERVER),
        "retries": None,
    }
