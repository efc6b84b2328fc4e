"""Markdown in the pane is safe, hides nothing, and keeps the highlight."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalkit.pane.markdown import rendered
from evalkit.pane.passages import Passage, passages_in
from tests.support.reviewing import Panel, run_of

SAFE_TAG = re.compile(
    r"</?(p|h6|ul|ol|li|em|strong|s|u|code|pre|blockquote|hr|table|thead|tbody|tr|th|td|span|div|mark)"
    r'( class="[a-z-]+"| dir="(auto|ltr)"| value="\d+"| style="white-space: pre-wrap"| title="What the grader read")*>'
)
PIECES = st.sampled_from(
    [
        *"*_`|>#[]()!\\\n\n  a1$",
        "**",
        "```",
        "- ",
        "2. ",
        "|---|---|\n",
        "<img src=x>",
        "](http://a.test/b)",
        "&lt;",
        "[a]: b",
    ]
)
TEXTS = st.lists(PIECES, max_size=12).map("".join)


def shown(page):
    return html.unescape(re.sub("<[^>]*>", "", page))


@given(TEXTS, TEXTS, TEXTS)
def test_any_text_gives_only_harmless_tags_and_keeps_its_highlight(before, read, after):
    page = str(rendered(before, read, after))
    assert "<" not in SAFE_TAG.sub("", page)
    assert shown(page).count("a") == (before + read + after).count("a")
    assert shown("".join(re.findall("<mark.*?</mark>", page, re.DOTALL))).count("a") == read.count("a")


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("# Total\n**41** `kg`", "<h6>Total</h6><p><strong>41</strong> <code>kg</code></p>"),
        ("a|b\n-|-\n1|2", "<tbody><tr><td>1</td><td>2</td></tr></tbody>"),
        ("3. a\n3. b", '<li value="3"><p>a</p></li><li value="3">'),
        ("```py\nif a:\n  b\n```", "py</span>if a:\n  b\n</pre>"),
        ("[pay](https://a.test/é)", '<u>pay</u> <span class="ek-muted">(https://a.test/é)'),
    ],
)
def test_markdown_is_rendered(text, part):
    assert part in rendered(text)


@pytest.mark.parametrize(
    "text",
    ["2*3*4 and x**2", "- 5", "42.", r"\[x_1\] &amp; $4", '{"a": "*b*"}', "a|b\n-|-\n1|2|3", "def f():\n  return a_b"],
)
def test_what_only_looks_like_markdown_stays_as_typed(text):
    assert shown(rendered(text)) == text


@pytest.mark.parametrize(
    ("pieces", "marked"),
    [
        (("**Answer:** ", "**41**", ""), ["41"]),
        (("a|b\n-|-\n1|", "41", ""), ["41"]),
        (("", "- **big** dog", "\n- cat"), ["big", " dog"]),
        (("Here:\n", "```json\n[1]\n```", ""), ["[1]"]),
    ],
)
def test_the_highlight_survives_rendering(pieces, marked):
    page = rendered(*pieces)
    assert ("ekr-prose" in page, re.findall("<mark[^>]*>(.*?)</mark>", page)) == (True, marked)


def test_passages_are_known_by_their_shape_or_their_column():
    document = {"page_content": "30 days.", "metadata": {"source": "faq.md", "score": 0.8}}
    assert passages_in("found", [document]) == [Passage("faq.md", "30 days.", "score 0.8")]
    assert passages_in("Retrieved contexts", '["a"]') == [Passage("", "a", "")]
    assert passages_in("tags", ["a"]) == passages_in("context", [{"role": "user", "content": "a"}]) == []


def test_a_conversation_is_a_chat_that_opens_at_its_last_question():
    roles = ("system", "user", "assistant", "user")
    chat = [{"role": role, "content": f"**{role} {at}**"} for at, role in enumerate(roles)]
    case = {"input": chat, "expected": "a", "bot": "*b*", "passages": [{"text": "30 days.", "title": "FAQ"}]}
    review = run_of([case], ["exact"]).review()
    panel = Panel(review)
    earlier, _, rest = panel.html("detail").partition("ekr-question")
    assert '<details class="ekr-system">' in earlier
    assert ("assistant 2" in earlier, "<strong>user 3" in rest, rest.count('"ekr-passage"')) == (True, True, 1)
    assert "**user 3**" in panel.press("source").html("detail")
    saved = review._repr_mimebundle_()["text/html"]
    assert ("user 3" in saved, "system 0" in saved) == (True, False)
