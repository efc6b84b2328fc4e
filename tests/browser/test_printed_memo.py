"""A decision's page on paper and on a phone."""

import re

import evalkit as ek
from tests.support.browser import open_static
from tests.support.decisions import crowded, everyday
from tests.support.layout import layout_faults


def test_the_memo_is_one_sheet_and_the_page_fits_a_phone(browser):
    most = crowded()
    for decision in (everyday(volume=20_000, failure_cost=5), most, ek.compare(*most.runs[2:4])):
        page = open_static(browser, decision.export("memo.html"), width=390, theme="dark", javascript=True).page
        page.evaluate("document.querySelector('.eke-replies').remove()")
        assert layout_faults(page) == []
        assert page.locator(".ek-memo-crammed").count() == 0
        page.evaluate("document.querySelectorAll('.ek-appendix ~ *').forEach(part => part.remove())")
        for paper in ("A4", "Letter"):
            # The second sheet is the appendix's heading.
            assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 2
        page.evaluate("document.querySelector('.ek-appendix').remove()")
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="Letter"))) == 1
        page.context.close()
