import altair as alt

from evalkit.evidence.notebook.page import notebook_page


def test_the_page_says_why_an_interactive_chart_is_missing():
    chart = alt.Chart(alt.Data(values=[{"n": 1}])).mark_bar().encode(x="n:Q")
    data = {"text/html": chart.to_html(fullhtml=False), "text/plain": "alt.Chart(...)"}
    cell = {"cell_type": "code", "source": "chart", "outputs": [{"output_type": "display_data", "data": data}]}
    shared = {"name": "a.ipynb", "hide_code": True, "time": "2026-03-03T10:00:00Z", "runs": [], "withheld": []}
    page = notebook_page({"cells": [cell], "metadata": {"evalkit": shared}}, [])
    assert "shows only in the notebook" in page and "<script" not in page
