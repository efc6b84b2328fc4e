"""docs/api.md, made from tests/public_surface.txt and the docstrings. Run this module to rewrite it.

Signatures come from that list and types from the source's text, since their reprs vary with Python and the libraries.
"""

import ast
import builtins
import inspect
import re
import textwrap
from dataclasses import dataclass, field
from functools import cache, cached_property, reduce
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import evalkit as ek

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs" / "api.md"
COMMAND = "python -m tests.support.api_reference"
INTRODUCTION = f"""\
# Python reference

Every public name, after `import evalkit as ek`. The [glossary](glossary.md) has the terms, and the
[commands](command-line.md) and the [workload file](form.md) have pages of their own.
Wherever there is a `seed`, the same one makes the same random choices. A `max_cost` caps new spend, in dollars.

<!-- Made from the docstrings. Edit those, then run: {COMMAND} -->
<!-- fmt: off -->"""
# What evalkit hands back but does not export, and what gives one.
RETURNED = {
    "Agreement": "review.agreement()",
    "CaseCheck": "cases.check()",
    "CaseDiff": "cases.diff()",
    "CaseEditor": "cases.edit()",
    "ClaimForm": "ek.Claim.form()",
    "Comparison": "ek.compare()",
    "Difference": "ek.stats.paired()",
    "Draft": "ek.probes.paraphrase()",
    "Estimate": "ek.stats.pass_rate()",
    "Finding": "ek.probes.typos()",
    "Flicker": "review.flicker()",
    "Grid": "ranking.review()",
    "Ranking": "ek.run_all()",
    "Review": "run.review()",
    "Score": "run.score",
    "Setup": "ek.setup()",
    "Tiebreak": "ek.tiebreak()",
    "TriedRubrics": "review.try_rubrics()",
    "Verification": "ek.verify()",
}
MODULES = {"graders": "Graders", "probes": "Probes", "stats": "Statistics"}
SECTIONS = ("Functions", "Classes", "Results", *MODULES.values())
_WIDTH = 100


@dataclass
class Name:
    """A line of public_surface.txt."""

    path: str
    value: object
    parameters: str | None
    doc: str
    """Empty for a plain attribute, which its class's or its module's docstring describes."""
    members: list["Name"] = field(default_factory=list)

    @property
    def last(self):
        return self.path.rpartition(".")[2]

    @property
    def heading(self):
        """Anchors ignore case, so `run` and `Run` need more to tell them apart."""
        return f"class {self.path}" if inspect.isclass(self.value) else f"ek.{self.path}"

    @property
    def section(self):
        if self.path in RETURNED:
            return "Results"
        return MODULES.get(self.path.partition(".")[0]) or ("Classes" if inspect.isclass(self.value) else "Functions")


def public_names():
    names = {}
    for line in (ROOT / "tests" / "public_surface.txt").read_text(encoding="utf-8").splitlines():
        if not (found := re.fullmatch(r"([\w.<>]+)(?:\((.*)\))?", line)):
            continue  # A command, or the workload file's keys.
        owner, _, member = found[1].rpartition(".")
        if not owner or owner in MODULES:
            names[found[1]] = _exported(found[1], found[2])
            continue
        owner = owner.strip("<>")
        if owner not in names:
            names[owner] = _returned(owner)
        names[owner].members.append(_member(names[owner], member, found[2]))
    # The list has no line for a class without members.
    return list(({name: _returned(name) for name in RETURNED} | names).values())


def _exported(path, parameters):
    value = reduce(getattr, path.split("."), ek)
    if not callable(value):
        owner, _, constant = path.rpartition(".")
        [home] = (node.module for node in _tree(getattr(ek, owner)).body if constant in _imported_by(node))
        return Name(path, value, None, _assignment_doc(_tree(import_module(home)), constant))
    if inspect.isclass(value) and parameters and parameters.startswith("**"):  # Its __new__ only checks the names.
        bare = [p.replace(annotation=p.empty) for p in inspect.signature(value.__init__).parameters.values()]
        parameters = str(inspect.Signature(bare[1:]))[1:-1]
    return Name(path, value, parameters, _doc(value))


def _imported_by(node):
    return [alias.name for alias in node.names] if isinstance(node, ast.ImportFrom) else []


def _returned(name):
    assert name in RETURNED, f"Add {name} to RETURNED in {Path(__file__).name}."
    kind = getattr(import_module(_homes()[name]), name)
    return Name(name, kind, None, _doc(kind))


@cache
def _homes():
    """Each class's module. test_structure.py sees to it that no two share a name."""
    return {
        name: ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for path in sorted((ROOT / "evalkit").rglob("*.py"))
        for name in re.findall(r"^class (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    }


def _member(owner, name, parameters):
    value = getattr(owner.value, name, None)
    if isinstance(value, property | cached_property):
        value = value.fget if isinstance(value, property) else value.func
    elif parameters is None:
        return Name(f"{owner.last}.{name}", None, None, "")
    return Name(f"{owner.last}.{name}", value, parameters, _doc(value))


@cache
def _tree(module):
    return ast.parse(inspect.getsource(module))


def _definition(value):
    value = inspect.unwrap(value)
    node = _tree(import_module(value.__module__))
    for name in value.__qualname__.split("."):
        # The last, since any before it are overloads.
        node = [child for child in node.body if getattr(child, "name", None) == name][-1]
    return node


def _doc(value):
    """As written: `__doc__` may be one that a dataclass made up."""
    return ast.get_docstring(_definition(value)) or ""


def _assignment_doc(parent, name):
    """The string that follows an assignment."""
    for node, following in pairwise(parent.body):
        targets = [node.target] if isinstance(node, ast.AnnAssign) else getattr(node, "targets", [])
        if name in map(ast.unparse, targets) and isinstance(following, ast.Expr):
            return inspect.cleandoc(ast.literal_eval(following.value))
    return ""


def _gives(name):
    """The type of its result, unless that would name something private."""
    node = _definition(name.value) if inspect.isroutine(name.value) else None
    if node is None or node.returns is None:
        return ""
    text = re.sub(r"\bpd\.|^'|'$|\[Cases\]", "", ast.unparse(node.returns))
    known = {*dir(builtins), *ek.__all__, *RETURNED, "DataFrame", "Literal", "Path"}
    return text if text != "None" and known.issuperset(re.findall(r"\b[A-Z]\w+", text)) else ""


def _signature(called, name):
    parameters = re.sub(r"=(Ellipsis|<factory>)", "=...", name.parameters)
    gives = f" -> {_gives(name)}" if _gives(name) else ""
    line = f"{called}({parameters}){gives}"
    if len(line) > _WIDTH:
        indented = textwrap.fill(parameters, _WIDTH, initial_indent="    ", subsequent_indent="    ")
        line = f"{called}(\n{indented}\n){gives}"
    return f"```py\n{line}\n```"


def _prose(text):
    """What GitHub would take for a tag, emphasis or maths is escaped, except in code."""
    return re.sub(r"(`[^`]*`)|([<*$\\])", lambda found: found[1] or f"\\{found[2]}", text)


def _example(text):
    """As `pycon`, which the manual's tests don't run: the docstrings' own tests do."""
    return f"```pycon\n{text}\n```"


def _options(text):
    options = re.split(r"\n(?! )", text.replace("|", "&#124;"))
    described = (" ".join(option.split()).split(": ", 1) for option in options)
    lines = (f"| `{name}` | {_prose(meaning)} |" for name, meaning in described)
    return "\n".join(["| Option | Meaning |", "|---|---|", *lines])


def _markdown(doc):
    opening, *rest = re.split(r"^(Args|Example):\n((?:(?: {4}.*)?(?:\n|\Z))+)", doc, flags=re.MULTILINE)
    blocks = [_prose(opening.strip())]
    for title, indented, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        blocks += [
            (_options if title == "Args" else _example)(textwrap.dedent(indented).strip()),
            _prose(after.strip()),
        ]
    return "\n\n".join(filter(None, blocks))


def _attribute(member):
    gives = f" (`{_gives(member)}`)" if _gives(member) else ""
    return f"- **`{member.last}`**{gives}: {textwrap.indent(_markdown(member.doc), '  ').lstrip()}"


def _entry(name):
    yield f"### {name.heading}"
    if name.parameters is not None:
        yield _signature(f"ek.{name.path}", name)
    if name.path in RETURNED:
        yield f"*From `{RETURNED[name.path]}`*"
    yield _markdown(name.doc)
    yield "\n".join(_attribute(member) for member in name.members if member.parameters is None and member.doc)
    for method in (member for member in name.members if member.parameters is not None):
        yield from (f"#### {method.path}", _signature(method.path, method), _markdown(method.doc))


def _link(text, heading):
    anchor = re.sub(r"[^\w ]", "", heading.lower()).replace(" ", "-")
    return f"[{text}](#{anchor})"


def api_reference():
    names = sorted(public_names(), key=lambda name: name.path.casefold())
    sections = {title: [name for name in names if name.section == title] for title in SECTIONS}
    contents = [
        f"| {_link(title, title)} | {', '.join(_link(f'`{name.last}`', name.heading) for name in found)} |"
        for title, found in sections.items()
    ]
    about = {title: _markdown(ast.get_docstring(_tree(getattr(ek, module)))) for module, title in MODULES.items()}
    about["Results"] = "What the functions and methods give back. You never build these yourself."
    blocks = [INTRODUCTION, "\n".join(["| Contents | |", "|---|---|", *contents])]
    for title, found in sections.items():
        blocks += [f"## {title}", about.get(title), *(block for name in found for block in _entry(name))]
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(api_reference(), encoding="utf-8", newline="\n")
