"""docs/api.md is current, and leaves nothing public unexplained."""

import re

import pytest

import evalkit as ek
from tests.support.api_reference import COMMAND, PAGE, api_reference, public_names


@pytest.fixture(scope="module")
def names():
    return public_names()


def test_the_page_is_current():
    is_current = PAGE.read_text(encoding="utf-8") == api_reference()
    assert is_current, f"docs/api.md is stale. Run: {COMMAND}"


def test_every_public_name_is_explained(names):
    """By a sentence of its own, or for a plain attribute, in its class's or its module's docstring."""
    unexplained = [name.path for name in names if len(name.doc.split()) < 3]
    for name in names:
        module = name.path.rpartition(".")[0]
        around = name.doc + (getattr(ek, module).__doc__ if module else "")
        for member in name.members:
            by_its_class = member.value is None and f"`{member.last}`" in around
            if len(member.doc.split()) < 3 and not by_its_class:
                unexplained.append(member.path)
    assert unexplained == []


def test_no_two_headings_share_an_anchor():
    prose = re.sub(r"```.*?```", "", api_reference(), flags=re.DOTALL)
    anchors = [re.sub(r"[^\w ]", "", heading.lower()) for heading in re.findall(r"^#+ (.+)$", prose, re.MULTILINE)]
    assert len(anchors) == len(set(anchors))


def test_every_example_is_fenced_and_is_not_run_again_with_the_manual():
    page = api_reference()
    assert ">>> ek." in page
    assert ">>>" not in re.sub(r"```pycon\n.*?```", "", page, flags=re.DOTALL)
    assert "```python" not in page
