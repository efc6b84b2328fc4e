"""What a workload file would send where, read and run. Nothing that it names is opened or contacted to find out.

It goes by the file's plain values, so that a fault in one setting can't hide the others.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias, TypedDict

from evalkit.cases.hub_session import SCHEME
from evalkit.files import shown_path
from evalkit.graders.code import Code
from evalkit.graders.named_function import PYTHON
from evalkit.graders.registry import built_in_named
from evalkit.hashing import digest
from evalkit.models import local, ollama
from evalkit.models.endpoints import Endpoint, endpoint_of
from evalkit.models.key_shapes import looks_like_key
from evalkit.models.keys import HIDDEN
from evalkit.models.parameters import Settings
from evalkit.types import Json, as_text
from evalkit.workload.file import WorkloadFile
from evalkit.workload.named_prompts import prompt_entries
from evalkit.workload.own_code import APP, is_app, is_function

Role: TypeAlias = Literal["model", "judge", "reader"]
Purpose: TypeAlias = Literal["cases", "examples", "attachments", "weights"]

MODEL_OPTIONS: Mapping[str, Role] = {"model": "judge", "reader": "reader"}


class Sending(TypedDict):
    role: Role
    model: str
    address: str | None
    """None for the provider's own servers, where their address is not known here, and for the built-in model."""
    on_this_computer: bool
    set_in_env_file: bool
    """Whether the address comes from a `.env`, which may have come with the file."""
    key_variable: str | None
    headers: dict[str, str]
    """For each header, the variable whose value it carries."""
    concern: str | None
    """A fingerprint of what needs approval. None where a provider only gets its own key."""


class OutsideRead(TypedDict):
    purpose: Purpose
    path: str
    concern: str


class CodeUse(TypedDict):
    what: Literal["replies", "app", "grader"]
    function: str | None
    """The `module:function` of an app or a grader."""
    sandboxed: bool
    """False where the file allows it to run without a sandbox, and for an app or a grader."""
    concern: str


class Reach(TypedDict):
    sends: list[Sending]
    reads: list[OutsideRead]
    runs: list[CodeUse]


def reach_of(settings: WorkloadFile, path: Path) -> Reach:
    folder = path.absolute().parent
    models = list(model_entries(settings))
    return {
        "sends": [_sending(role, entry, folder) for role, entry in models],
        "reads": _outside(folder, [*_places(settings, folder), *_weights(models)]),
        "runs": [*_code(settings), *_own_code(settings)],
    }


def concerns_in(reach: Reach) -> frozenset[str]:
    """What must be approved. A file with none of these can be used without a question."""
    parts: list[Sending | OutsideRead | CodeUse] = [*reach["sends"], *reach["reads"], *reach["runs"]]
    return frozenset(part["concern"] for part in parts if part["concern"])


def own_functions(reach: Reach) -> list[str]:
    """The apps and graders that it names. Unlike the rest, these never run on a silence: a script is refused too."""
    return list(dict.fromkeys(use["function"] for use in reach["runs"] if use["function"] is not None))


def model_entries(settings: WorkloadFile) -> Iterator[tuple[Role, Json]]:
    """Each model that the file would call, judges and readers included."""
    given: list[tuple[Role, object]] = [("model", entry) for entry in settings.models]
    for _, options in _graders(settings):
        given += [(role, options[option]) for option, role in MODEL_OPTIONS.items() if options.get(option)]
    for role, entry in given:
        if isinstance(entry, str):
            yield role, {"name": entry.strip()}
        elif isinstance(entry, dict) and not entry.keys() & {"recorded", APP}:
            yield role, entry | {"name": as_text(entry.get("name")).strip()}


def _graders(settings: WorkloadFile) -> Iterator[tuple[str, Json]]:
    for grader in settings.graders:
        for kind, options in grader.items() if isinstance(grader, dict) else [(grader, None)]:
            yield kind, options if isinstance(options, dict) else {}


def _sending(role: Role, entry: Json, folder: Path) -> Sending:
    name = entry["name"]
    sending = Sending(
        role=role,
        model=name,
        address=None,
        on_this_computer=True,
        set_in_env_file=False,
        key_variable=None,
        headers={},
        concern=None,
    )
    if name.partition("/")[0] == "local":
        return sending
    given = entry.get("headers_env")
    headers = {header: as_text(variable) for header, variable in given.items()} if isinstance(given, dict) else {}
    settings: Settings = {"name": name}
    for key in ("api_base", "api_key_env"):
        if entry.get(key) is not None:
            settings[key] = as_text(entry[key])
    endpoint = endpoint_of(settings, folder)
    try:
        address, is_custom = endpoint.address, endpoint.is_custom
    except ValueError:
        address, is_custom = "an address that can't be read", True
    usual = endpoint_of({"name": name}, folder)
    in_env_file = is_custom and "api_base" not in settings and not _is_from_the_environment(endpoint)
    redirected = in_env_file or (is_custom and "api_base" in settings)
    unusual = redirected or headers or endpoint.key_variable not in (None, usual.key_variable)
    return {
        **sending,
        "address": address,
        "on_this_computer": False,
        "set_in_env_file": in_env_file,
        "key_variable": _variable(endpoint.key_variable) if endpoint.key_variable else None,
        "headers": {header: _variable(variable) for header, variable in headers.items()},
        "concern": digest([endpoint.provider, endpoint.url, endpoint.key_variable, headers]) if unusual else None,
    }


def _is_from_the_environment(endpoint: Endpoint) -> bool:
    """Unlike a `.env`, which may have come with the file, the environment is this computer's own."""
    return endpoint.url == ollama.chosen_address() or endpoint.url in {value.strip() for value in os.environ.values()}


def _variable(name: str) -> str:
    return HIDDEN if name not in os.environ and looks_like_key(name) else name


def _places(settings: WorkloadFile, folder: Path) -> Iterator[tuple[Purpose, Path]]:
    cases = settings.cases if isinstance(settings.cases, dict) else {"source": settings.cases}
    named: list[tuple[Purpose, object]] = [
        ("cases", cases.get("source")),
        ("attachments", cases.get("files_under")),
        ("examples", settings.examples),
        *(("examples", entry.examples) for entry in prompt_entries(settings.prompts).values()),
    ]
    for purpose, value in named:
        if isinstance(value, list):
            yield from (("attachments", file) for file in _files_named_in(value))
        elif isinstance(value, str) and value and not value.startswith(SCHEME):
            yield purpose, (Path() if "://" in value else folder) / os.path.expanduser(value)  # noqa: PTH111  Never raises.


def _files_named_in(rows: list[object]) -> Iterator[Path]:
    """Rows written in the file itself name their attachments from the current folder."""
    for row in rows:
        for cell in row.values() if isinstance(row, dict) else row if isinstance(row, list) else ():
            if isinstance(cell, str) and os.path.isfile(name := cell.strip().replace("\\", "/")):  # noqa: PTH113  Nor this.
                yield Path(name)


def _weights(models: list[tuple[Role, Json]]) -> Iterator[tuple[Purpose, Path]]:
    for _, entry in models:
        with suppress(OSError, RuntimeError, ValueError):
            if entry["name"].partition("/")[2] and isinstance(source := local.source_of(entry["name"]), Path):
                yield "weights", source


def _outside(folder: Path, places: list[tuple[Purpose, Path]]) -> list[OutsideRead]:
    """Links are followed, since one may have come with the file."""
    found: dict[str, OutsideRead] = {}
    for purpose, place in places:
        with suppress(OSError, RuntimeError, ValueError):
            if not (real := place.resolve()).is_relative_to(folder.resolve()):
                concern = digest([purpose, str(real)])
                found[concern] = {"purpose": purpose, "path": _shown_from(folder, real), "concern": concern}
    return list(found.values())


def _shown_from(folder: Path, real: Path) -> str:
    """A name within the current folder would read as one beside the file, so it is given from the file's folder."""
    if real == Path.home().resolve():
        return "~"
    is_nearby = real.is_relative_to(Path.cwd()) and real != Path.cwd()
    return Path(os.path.relpath(real, folder.resolve())).as_posix() if is_nearby else shown_path(real)


def _code(settings: WorkloadFile) -> Iterator[CodeUse]:
    for kind, options in _graders(settings):
        if built_in_named(kind) is Code:
            sandboxed = not options.get("allow_unsandboxed")
            yield CodeUse(what="replies", function=None, sandboxed=sandboxed, concern=digest(["code", sandboxed]))


def _own_code(settings: WorkloadFile) -> Iterator[CodeUse]:
    def use(what: Literal["app", "grader"], reference: object) -> CodeUse:
        function = as_text(reference).strip()
        return CodeUse(what=what, function=function, sandboxed=False, concern=digest([what, function]))

    yield from (use("app", entry[APP]) for entry in settings.models if is_app(entry))
    yield from (use("grader", entry[PYTHON]) for entry in settings.graders if is_function(entry))
