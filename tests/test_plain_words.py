"""What users read keeps to the glossary's terms. Released names stay in code, tables and stored data."""

import ast
import html
import json
import re
from pathlib import Path

import pytest

import evalkit as ek
from tests.support.scripted import scripted_run

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "evalkit"
RETIRED = {
    r"(eleven|11) values": "run details",
    r"(five|5) inputs": "the setup",
    r"(?<!evaluation-)harness": "way of asking",
    "decoding": "model settings",
    "task sets?": "cases",
    "flickers?|flaky": "inconsistent",
    r"(an?|the|each|another|fresh|new|random|second|balanced|independent) draws?|draw (\d+|number)": "reply set",
    "met on these cases": "met but not proven",
    "set-ups?": "setup",
    "holdouts|holdout cases?": "held-out cases",
}
# The manual may use these, to name a method or to explain our term.
RETIRED_ON_SCREEN = RETIRED | {"intervals?": "likely range", "variance": "variation"}
CODE = re.compile(
    r"```.*?```|`[^`]*`|\b\w+(=\S*|\(\))|\]\(#[^)]*\)|^#+ (class \w+|\w+\.\w+)$", re.DOTALL | re.MULTILINE
)


def retired_in(text, terms=RETIRED_ON_SCREEN):
    prose = " ".join(CODE.sub(" ", text).lower().split())
    found = ((re.search(rf"\b({old})\b", prose), new) for old, new in terms.items())
    return [f"'{match[0]}': say '{new}'" for match, new in found if match]


def sentences_in_source(path):
    """A string of one word is a key, and one that stands alone is for developers or is checked in docs/api.md."""
    source = path.read_text(encoding="utf-8")
    if not re.search("|".join(RETIRED_ON_SCREEN), source.lower()):
        return []
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [text for text in texts if isinstance(text, str) and " " in text and text != "met on these cases"]


def sentences_in_template(path):
    def phrases(expression):
        quoted = re.findall(r'"([^"]*)"', expression[0])
        return " | ".join(text for text in quoted if (" " in text or text.istitle()) and text != "met on these cases")

    text = re.sub(r"\{#.*?#\}|class=\"[^\"]*\"", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    return [re.sub(r"\{[{%].*?[}%]\}", phrases, text, flags=re.DOTALL)]


@pytest.mark.parametrize(("files", "read"), [("*.py", sentences_in_source), ("*.html", sentences_in_template)])
def test_no_message_or_template_has_a_retired_term(files, read):
    found = {str(path.relative_to(PACKAGE)): retired_in(" | ".join(read(path))) for path in PACKAGE.rglob(files)}
    assert len(found) > 20
    assert {path: terms for path, terms in found.items() if terms} == {}


def test_nor_has_the_manual_or_a_workbook():
    texts = {page.name: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
    for workbook in ROOT.glob("workbooks/*.ipynb"):
        cells = json.loads(workbook.read_text(encoding="utf-8"))["cells"]
        texts[workbook.name] = " ".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    assert {name: terms for name, text in texts.items() if (terms := retired_in(text, RETIRED))} == {}


@pytest.mark.slow
def test_nor_does_a_view_show_one_from_stored_data():
    bar = [ek.Criterion(min_pass_rate=0.7)]
    first = scripted_run(["11", "11", "11", "10"], criteria=bar)
    again = scripted_run(["11", "11", "11", "10"], criteria=bar, draw=2)
    reworded = scripted_run("11110", criteria=bar, prompt="Well? {{ input }}", settings={"temperature": 1})
    assert first.record["criteria"][0]["status"] == "met on these cases"
    ranking = ek.rank([first, reworded])
    views = [again, ek.compare(first, again), ek.compare(first, reworded), ranking, ranking.review(), ek.Claim("Heron")]
    pages = [view._repr_mimebundle_()["text/html"] for view in [*views, ek.history()]]
    pages += [first.export(name).read_text(encoding="utf-8") for name in ("report.html", "summary.md")]
    shown = [html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL)) for page in pages]
    assert "met but not proven" in shown[0]
    assert [terms for text in [*shown, *map(repr, views)] if (terms := retired_in(text))] == []
