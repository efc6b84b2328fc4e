"""The manual is executed, and its links and its command reference are checked."""

import doctest
import importlib
import pkgutil
import re
import shutil
from pathlib import Path

import pytest

import evalkit as ek
from tests.support.command_reference import command_reference
from tests.support.manual import BLOCK, PAGES, ROOT, USES_A_MODEL


def example(value, name, code):
    return pytest.param(value, id=name, marks=[pytest.mark.local_model] if USES_A_MODEL.search(code) else [])


def pages_with_examples():
    for page in PAGES:
        if blocks := BLOCK.findall(page.read_text(encoding="utf-8")):
            yield example(page, page.stem, "".join(code for no_run, code in blocks if not no_run))


def modules_with_examples():
    for module in pkgutil.walk_packages(ek.__path__, "evalkit."):
        source = Path(module.module_finder.find_spec(module.name).origin).read_text(encoding="utf-8")
        if lines := re.findall(r"(?:>>>|^ +\.\.\.) .*", source, re.MULTILINE):
            yield example(module.name, module.name, "".join(lines))


@pytest.fixture
def _sample_data():
    shutil.copytree(ROOT / "data", "data")


@pytest.mark.usefixtures("_sample_data")
@pytest.mark.parametrize("page", list(pages_with_examples()))
def test_the_examples_on_a_page_run(page):
    text = page.read_text(encoding="utf-8")
    namespace = {"__name__": "example"}
    for block in BLOCK.finditer(text):
        code = compile("\n" * text.count("\n", 0, block.start(2)) + block[2], str(page), "exec")
        if not block[1]:
            exec(code, namespace)


@pytest.mark.usefixtures("_sample_data")
@pytest.mark.parametrize("name", list(modules_with_examples()))
def test_the_examples_in_docstrings_give_what_they_show(name):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.testmod(importlib.import_module(name), extraglobs={"ek": ek}, optionflags=flags).failed == 0


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_command_reference_is_current():
    page = (ROOT / "docs" / "command-line.md").read_text(encoding="utf-8")
    assert command_reference() in page, "Run: python -m tests.support.command_reference"
