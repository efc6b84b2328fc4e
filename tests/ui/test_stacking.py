import re

import pandas as pd
import pytest

from evalkit.ui.stacking import stackable


def labels(html):
    return re.findall(r'data-label="([^"]*)"[^>]*>([^<]*)', stackable(html))


def test_each_cell_is_labelled_by_its_headers_across_spans():
    frame = pd.DataFrame({"team": ["a", "a"], "day": [1, 2], "cost & tax": [3, 4], "time": [5, 6]})
    assert labels(frame.set_index(["team", "day"]).to_html()) == [
        ("cost &amp; tax", "3"),
        ("time", "5"),
        ("cost &amp; tax", "4"),
        ("time", "6"),
    ]


def test_a_table_inside_another_has_its_own_labels():
    inner = "<table><tr><th>In</th></tr><tr><td>1</td></tr></table>"
    outer = f"<table><tr><th>A</th><th>B</th></tr><tr><td>0{inner}</td><td>2</td></tr></table>"
    assert labels(outer) == [("A", "0"), ("In", "1"), ("B", "2")]


def test_text_stays_text():
    html = '<table><tr><th>&lt;b&gt;" onclick="x</th></tr><tr><td title="<td></table>">1</td></tr></table>'
    cell = '<td data-fit="brief" data-label="&lt;b&gt;&quot; onclick=&quot;x" title="<td></table>">1</td>'
    assert cell in stackable(html)


@pytest.mark.parametrize(
    "html", ["", "<p>No table</p>", "<table></table>", '<table><tr><td data-label="mine">1</td></tr></table>']
)
def test_anything_else_is_left_alone(html):
    assert stackable(html) == html
