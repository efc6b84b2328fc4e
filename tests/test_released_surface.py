"""A program written against any release keeps working: its surface is a subset of today's, and its manual runs."""

import contextlib
import inspect
import runpy
import shutil
from functools import reduce
from pathlib import Path

import click
import pytest

import evalkit as ek
from evalkit.cli import main
from tests.support.manual import USES_A_MODEL, examples_by_page
from tests.support.provider import Provider
from tests.support.released import FIXTURES
from tests.support.surface import built_objects, returned_objects, tables

RELEASES = sorted(path for path in FIXTURES.glob("release-*") if path.is_dir())
LINES = list(dict.fromkeys(line for at in RELEASES for line in (at / "surface.txt").read_text("utf-8").splitlines()))
COMMANDS = [line.split()[1:] for line in LINES if line.startswith("evalkit ")]
NAMES = [line for line in LINES if not line.startswith("evalkit ") and ": " not in line]
LISTS = {}
for name, _, words in (line.partition(": ") for line in LINES if ": " in line):
    LISTS[name] = list(dict.fromkeys([*LISTS.get(name, ()), *words.split()]))


def changed_pages():
    """Examples that today's manual still shows, to the letter, are run by its own test."""
    today = examples_by_page().values()
    for release in RELEASES:
        for page in sorted((release / "manual").glob("*.py")):
            if (code := page.read_text("utf-8")) not in today:
                marks = [pytest.mark.local_model] if '"local"' in code or USES_A_MODEL.search(code) else []
                yield pytest.param(page, id=f"{release.name}-{page.stem}", marks=marks)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("surface")


@pytest.fixture(scope="module")
def objects(folder):
    with contextlib.chdir(folder), Provider() as provider:
        return returned_objects(provider) | built_objects()


def find(name, objects):
    owner, _, member = name.rpartition(".")
    return getattr(objects[owner], member) if owner in objects else reduce(getattr, name.split("."), ek)


def breaks(released, today):
    """How a call that fitted the released parameters could fail or mean something else. A default of ... is any."""
    old, new = inspect.signature(eval(f"lambda {released}: None")).parameters, inspect.signature(today).parameters
    for position, was in enumerate(old.values()):
        now = new.get(was.name)
        if was.kind is was.VAR_KEYWORD:
            if all(other.kind is not was.kind for other in new.values()):
                yield f"**{was.name} is gone"
        elif now is None or now.kind not in (was.kind, was.POSITIONAL_OR_KEYWORD):
            yield f"{was.name} is gone, or can't be passed as it was"
        elif was.kind is was.POSITIONAL_OR_KEYWORD and list(new).index(was.name) != position:
            yield f"{was.name} has moved"
        elif was.default is not was.empty and (now.default is now.empty or was.default not in (..., now.default)):
            yield f"{was.name} has another default"
    for now in new.values():
        if now.name not in old and now.default is now.empty and now.kind not in (now.VAR_KEYWORD, now.VAR_POSITIONAL):
            yield f"{now.name} is new and required"


@pytest.mark.parametrize(
    ("today", "fits"),
    [
        (lambda a, b=1, more=0, *, c=2, extra=None, **others: None, True),
        (lambda a=0, b=1, c=2, **rest: None, True),
        (lambda a, more=0, b=1, *, c=2, **others: None, False),
        (lambda a, *, b=1, c=2, **others: None, False),
        (lambda a, b=1, *, c=3, **others: None, False),
        (lambda a, b=1, *, c, **others: None, False),
        (lambda a, b=1, *, c=2, extra, **others: None, False),
        (lambda renamed, b=1, *, c=2, **others: None, False),
        (lambda a, b=1, *, c=2: None, False),
    ],
)
def test_only_an_optional_parameter_may_be_added(today, fits):
    assert (not list(breaks("a, b=1, *, c=2, **others", today))) is fits


def test_every_name_is_there_and_takes_the_calls_that_it_took(objects, folder, monkeypatch):
    monkeypatch.chdir(folder)
    broken = []
    for line in NAMES:
        name, called, parameters = line.partition("(")
        try:
            value = find(name, objects)
        except AttributeError as error:
            broken.append(f"{name}: {error}")
        else:
            broken += [f"{name}: {how}" for how in breaks(parameters[:-1], value)] if called else []
    assert broken == []


def test_tables_keep_their_columns_and_dicts_their_keys(objects, folder, monkeypatch):
    monkeypatch.chdir(folder)
    today = {f"{name} columns": table.columns for name, table in tables(objects).items()}
    today |= {name: find(name.removesuffix(" keys"), objects) for name in LISTS if name.endswith(" keys")}
    assert today.keys() == LISTS.keys() - {"workload file"}
    assert [(name, word) for name, found in today.items() for word in LISTS[name] if word not in found] == []


@pytest.mark.parametrize("words", COMMANDS, ids=lambda words: words[0])
def test_a_command_keeps_its_arguments_and_flags(words):
    name, *released = words
    parameters = main.get_command(click.Context(main), name).params
    arguments = [parameter for parameter in parameters if isinstance(parameter, click.Argument)]
    options = [parameter for parameter in parameters if isinstance(parameter, click.Option)]
    flags = {word for word in released if word.startswith("-")}
    assert flags <= {flag for option in options for flag in option.opts}
    given = len(released) - len(flags)
    assert len(arguments) >= given
    assert [parameter.name for parameter in (*arguments[given:], *options) if parameter.required] == []


def test_a_workload_file_takes_every_key_that_it_took():
    values = {
        "format": "1",
        "name": "weather",
        "objective": "Pick the tool.",
        "cases": "cases.csv",
        "system": "Be brief.",
        "prompt": "'Q: {{ input }}'",
        "examples": "[{input: Thanks, expected: none}]",
        "graders": "[tool_calls]",
        "tools": "[{name: weather, description: The weather., parameters: {type: object, properties: {}}}]",
        "criteria": "[{min_pass_rate: 0.5}]",
        "models": "[{recorded: bot}]",
        "attempts": "1",
        "prompts": "{polite: 'Please: {{ input }}'}",
        "scale": "[1, 5]",
        "pass_at": "4",
        "volume": "1000",
        "failure_cost": "2.5",
        "allowed_answers_only": "false",
    }
    Path("cases.csv").write_text("input,expected,bot\nHello,none,Hi\n", encoding="utf-8")
    Path("all.yaml").write_text("".join(f"{key}: {values[key]}\n" for key in LISTS["workload file"]), encoding="utf-8")
    form = ek.setup("all.yaml")
    assert ek.run(form.workload, form.models[0], attempts=form.attempts).score.passed == 1


def test_a_claim_takes_every_argument_that_it_took():
    stated = {"version": "v2", "run_by": "Heron AI", "source": "A post", "cases": 50, "metric": "pass@k", "k": 5}
    values = "sampling budget model_version endpoint time system_prompt harness retries graders usage"
    answers = "contamination_addressed saturation_addressed fair_baseline like_my_task failures_shown cost_shown"
    stated |= dict.fromkeys([*values.split(), *answers.split(), "first_party"], True)
    claim = ek.Claim("Heron 2", "DeskBench", "92%", **stated)
    assert (claim.model, claim.benchmark, claim.score, claim.verdict) == ("Heron 2", "DeskBench", 0.92, "reproducible")


@pytest.mark.parametrize("page", list(changed_pages()))
def test_the_examples_of_the_released_manual_run(page, repository):
    shutil.copytree(repository / "data", "data")
    runpy.run_path(str(page))
