"""public_surface.txt lists all that is public today, so that nothing becomes public by accident."""

import contextlib
import inspect
import re
import tempfile
from pathlib import Path

import click
import pytest

import evalkit as ek
from evalkit.cli import COMMANDS, main
from evalkit.graders.base import Grader
from evalkit.graders.builtin import BuiltIn
from evalkit.models.base import Responder
from evalkit.workload.file import WorkloadFile
from tests.support.provider import Provider
from tests.support.surface import returned_objects

LISTED = Path(__file__).with_name("public_surface.txt")
MODULES = ("graders", "probes", "stats")
NAMES = {name: getattr(ek, name) for name in sorted(ek.__all__) if name not in MODULES} | {
    f"{module}.{name}": getattr(getattr(ek, module), name) for module in MODULES for name in getattr(ek, module).__all__
}
NOT_BUILT_BY_USERS = (ek.Cases, ek.EvalkitError, ek.Run)
# How evalkit's own layers talk to these objects. None of it is offered to users.
INTERNAL = {
    Responder: {*vars(Responder)},
    Grader: {*vars(Grader), "kind"} - {"version"},
    BuiltIn: {*vars(BuiltIn), "calls_named"} - {"version"},
    ek.Grade: {"detail"},
    ek.Case: {"column", "from_json", "in_role", "input_text", "place", "roles", "to_json"},
    ek.Reply: {"from_json", "to_json"},
    ek.Tool: {"definition"},
}


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    hidden = {"self", *(INTERNAL[ek.Grade] if function is ek.Grade else ())}
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name not in hidden and not p.name.startswith("_")]
    return str(inspect.Signature(bare))


def members(name, kind):
    found = set()
    for base in (base for base in kind.__mro__ if base.__module__.startswith("evalkit.")):
        assigned = re.findall(r"\bself\.(\w+)(?=:| =|, self\.[\w., ]* =)|(?<=, )self\.(\w+) =", inspect.getsource(base))
        found |= {*vars(base), *inspect.get_annotations(base), *map("".join, assigned)}
    found -= {member for base, hidden in INTERNAL.items() if issubclass(kind, base) for member in hidden}
    options = inspect.signature(kind).parameters if name in NAMES and kind not in NOT_BUILT_BY_USERS else ()
    for member in sorted(member for member in found if not member.startswith("_") and member not in options):
        value = getattr(kind, member, None)
        yield f"{name}.{member}{signature(value) if callable(value) else ''}"


def surface():
    for name, value in NAMES.items():
        yield name + (signature(value) if callable(value) and value not in NOT_BUILT_BY_USERS else "")
        yield from members(name, value) if inspect.isclass(value) else ()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), Provider() as provider:
        returned = returned_objects(provider)
    for name, value in returned.items():
        yield from members(name, type(value))
    for name in COMMANDS:
        parameters = main.get_command(click.Context(main), name).params
        yield " ".join([f"evalkit {name}", *(w if w[0] == "-" else w.upper() for p in parameters for w in p.opts)])
    yield f"workload file: {' '.join(WorkloadFile.model_fields)}"


def test_the_public_surface_is_the_listed_one():
    assert list(surface()) == LISTED.read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("name", [name for name, value in NAMES.items() if callable(value)])
def test_every_public_name_has_a_docstring_with_an_example(name):
    assert ">>> " in (NAMES[name].__doc__ or "")


if __name__ == "__main__":
    LISTED.write_text("".join(f"{line}\n" for line in surface()), encoding="utf-8")
