import json
import re
from pathlib import Path

import nbformat
import pandas as pd
import pytest

import evalkit as ek
from evalkit.evidence.notebook.censor import NOTICE, Censor
from evalkit.evidence.redact.options import Withhold
from evalkit.types import Case
from tests.support.evidence import command, save_notebook, text_in

pytestmark = pytest.mark.slow

STRANGERS = "Ngozi|Okafor|Tuomas|Virtanen"
FRAME = pd.DataFrame({"team": ["tech", "billing"], "Customer": ["Ngozi Okafor", "Tuomas Virtanen"], "days": [3, 4]})


def censor(*customers):
    cases = [Case(f"t{n}", "Hello", fields={"customer": name}) for n, name in enumerate(customers or ["Zoë Quist"])]
    withhold = Withhold(["customer"])
    return Censor(withhold, [], cases, withhold.redactor(cases))


def shown(data):
    return censor().output({"output_type": "display_data", "data": data, "metadata": {}})["data"]


def printed(text):
    output = censor().output({"output_type": "stream", "text": text})
    return output.get("text") or output["data"]["text/plain"]


@pytest.mark.parametrize("frame", [FRAME, FRAME.set_index("Customer"), FRAME.T])
def test_a_table_loses_the_column_in_every_form_and_keeps_the_rest(frame):
    data = shown({"text/html": frame._repr_html_(), "text/plain": repr(frame), "text/latex": frame.to_csv()})
    assert re.findall(STRANGERS, json.dumps(data)) == []
    assert "billing" in data["text/html"] and "billing" in data["text/plain"]


@pytest.mark.parametrize(
    "html",
    [
        pd.crosstab(FRAME["team"], FRAME["Customer"])._repr_html_(),
        FRAME.groupby(["team", "Customer"]).agg(["sum", "max"])._repr_html_(),
        FRAME.melt()._repr_html_(),
        FRAME.style.to_html(),
        FRAME.to_html(index=False) + FRAME.to_html(),
        f"<div id='chart'></div><script>embed({FRAME.to_json(orient='records')})</script>",
        f"<pre>{FRAME}</pre>",
    ],
    ids=["crosstab", "merged", "melted", "styled", "two", "chart", "pre"],
)
def test_no_other_layout_shows_it(html):
    assert re.findall(STRANGERS, json.dumps(shown({"text/html": html, "text/plain": "A table"}))) == []


def test_a_charts_data_withholds_the_chart():
    chart = {"application/vnd.vegalite.v5+json": {"datasets": {"a": FRAME.to_dict("records")}}, "text/plain": "Chart"}
    assert shown(chart) == {"text/plain": NOTICE}


@pytest.mark.parametrize(
    "value",
    [FRAME, FRAME["Customer"], FRAME.iloc[0], FRAME.to_csv(), FRAME.assign(m="it is in the box").to_dict("records")],
)
def test_plain_text_with_the_header_is_withheld_whole(value):
    assert printed(str(value)) == NOTICE


@pytest.mark.parametrize(
    ("data", "stays"),
    [
        ({"text/html": FRAME.rename(columns={"Customer": "who"})._repr_html_()}, False),
        ({"text/plain": repr(FRAME.iloc[0])}, False),
        ({"text/html": f"<script>embed({FRAME.to_json(orient='values')})</script>"}, False),
        ({"text/plain": "7 of 10 passed (70%)"}, True),
    ],
    ids=["table", "row", "chart", "score"],
)
def test_scores_only_withholds_rows_that_never_became_cases(data, stays):
    cases, withhold = [Case("t0", "Hello", fields={"customer": "Zoë Quist"})], Withhold(scores_only=True)
    output = Censor(withhold, [], cases, withhold.redactor(cases)).output({"output_type": "display_data", "data": data})
    assert output["data"] == (data if stays else {"text/plain": NOTICE})


def test_the_word_in_a_sentence_is_no_header():
    text = "Dear customer,\nThe customer is right to ask for it."
    assert printed(text) == text


def test_code_keeps_its_names_and_prose_its_words():
    code = 'best = may(will)  # as Will asked\nrows["best"], Will, priya = find("Will", "Hi Priya"), zoe_quist'
    cells = [
        {"cell_type": "code", "source": code},
        {"cell_type": "markdown", "source": "Will it do best in May? Ask May."},
    ]
    for cell in cells:
        censor("Will", "May", "Best", "priya nair", "Zoë Quist").cell(cell)
    assert [cell["source"].replace("[withheld]", "■") for cell in cells] == [
        'best = may(will)  # as ■ asked\nrows["best"], Will, priya = find("■", "Hi ■"), ■',
        "Will it do best in May? Ask ■.",
    ]


def test_rows_that_never_became_cases_are_withheld_even_without_their_header():
    Path("all.csv").write_text(
        "input,expected,customer,bot\nI am Zoë,tech,Zoë Quist,tech\nNgozi here,tech,Ngozi Okafor,tech\n",
        encoding="utf-8",
    )
    Path("more.csv").write_text("input,customer\nFrom Tuomas at 14 Elm Road,Tuomas Virtanen\n", encoding="utf-8")
    save_notebook(
        Path("study.ipynb"),
        'import evalkit as ek, pandas as pd\nrows = pd.read_csv("all.csv")\nrows.head()',
        'print(rows["input"].tolist(), rows.customer.tolist())',
        'display(pd.read_csv("more.csv"))',
        'ek.run(ek.Workload("w", cases=rows.head(1), graders=["exact"]), ek.Recorded("bot"))',
    )
    said = command("share", "study.ipynb", "--redact", "customer").stdout
    copy = Path("study.shared.ipynb")
    readable = re.sub(r"base64,[\w+/=]+", "", text_in(copy) + text_in(copy.with_suffix(".html")))
    assert re.findall(f"{STRANGERS}|Quist|street address", readable) == []
    assert "[withheld] here" in nbformat.read(copy, as_version=4).cells[0].outputs[0].data["text/html"]
    assert "- 14 Elm Road (street address), in study.shared.ipynb, the output of cell 3 " in said
    assert ek.verify(copy).differences == []
