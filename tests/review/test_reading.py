"""What the detail pane makes of a reply."""

import json

import pytest
from PIL import Image

import evalkit as ek
from evalkit.analysis.diffs import answer_diff
from evalkit.analysis.transcript import Turn, timeline
from evalkit.api.result import state_of
from tests.support.reviewing import Panel, run_of, scripted, write_csv


def detail_of(run, **options):
    return Panel(run.review(**options)).html("detail")


@pytest.mark.parametrize(
    ("expected", "got", "runs"),
    [
        ("pay by 3 May.", "pay by 5 May.", [("same", "pay by"), ("missing", " 3"), ("extra", " 5"), ("same", " May.")]),
        (["far off words here", "a b c"], "a b c d", [("same", "a b c"), ("extra", " d")]),
        ("京都へ行く", "大阪へ行く", [("missing", "京都"), ("extra", "大阪"), ("same", "へ行く")]),
        ("billing", "shipping", []),
        ("one two three", "nothing alike at all", []),
        (None, "anything", []),
    ],
)
def test_answer_diff(expected, got, runs):
    assert answer_diff(expected, got) == runs


def test_what_the_grader_read_is_highlighted_past_emoji_and_reasoning():
    reply = "<think>so 19 🙂</think>🙂 <b>It is</b> 23 or so. Answer: 41"
    html = detail_of(scripted({"a": [reply]}, ["number"], expected="42"))
    assert '&lt;b&gt;It is&lt;/b&gt; 23 or so. Answer: <mark title="What the grader read">41</mark>' in html


def test_fields_are_set_side_by_side_with_the_wrong_ones_first():
    run = scripted(
        {"a": ['{"total": 68, "to": "Zoë"}']}, ["fields"], json.dumps({"to": "Zoë", "total": 86, "due": None})
    )
    html = detail_of(run)
    assert html.count("ekr-wrong") == 2
    assert html.index("<bdi>total") < html.index("<i>missing") < html.index("<bdi>to<")


def test_a_long_reply_keeps_its_highlight_and_opens_whole_on_request():
    panel = Panel(scripted({"a": ["word " * 50_000 + "Answer: 41"]}, ["number"], expected="42").review())
    assert len(panel.html()) < 30_000
    assert ">41</mark>" in panel.html("detail")
    assert panel.press("whole").html("detail").count("word ") >= 50_000


def test_the_exact_messages_and_the_columns_that_the_prompt_reads(provider):
    provider.script = lambda _: "no"
    cases = [{"input": "Q", "expected": "yes", "policy": "Be kind.", "region": "north"}]
    workload = ek.Workload("w", cases=cases, prompt="{{ policy }} {{ input }}", system="You help.", graders=["exact"])
    run = ek.run(workload, provider.model())
    shown, folded = detail_of(run).split("<details")
    assert ("Be kind." in shown, "north" in shown) == (True, False)
    assert all(text in folded for text in ("You help.", "Be kind. Q", "north", "Tokens in"))
    assert "north" in detail_of(run, columns="Region").split("<details")[0]
    with pytest.raises(ek.EvalkitError, match="Did you mean 'region'"):
        run.review(columns=["regoin"])


def test_a_transcript_pairs_each_call_with_its_result():
    def call(id, name, arguments):
        return {"id": id, "function": {"name": name, "arguments": arguments}}

    steps = timeline(
        [
            {
                "role": "assistant",
                "content": "Looking.",
                "tool_calls": [call("1", "find", '{"id": "7"}'), call("2", "pay", "{bad")],
            },
            {"role": "tool", "tool_call_id": "2", "content": "Not JSON.", "is_error": True},
            {"role": "tool", "tool_call_id": "1", "content": "Order 7"},
            {"role": "user", "content": [{"type": "text", "text": "Thanks"}, {"type": "image_url"}]},
        ]
    )
    assert steps == [
        Turn("assistant", "Looking."),
        Turn("call", 'id="7"', "find", "Order 7", False),
        Turn("call", "{bad", "pay", "Not JSON.", True),
        Turn("user", "Thanks\n[image_url]"),
    ]


def test_tool_calls_and_the_end_state_are_shown():
    reply = ek.Reply("", tool_calls=[{"name": "refund", "arguments": {"usd": 5}}], state={"paid": 5})
    html = detail_of(scripted({"a": [reply]}))
    assert "<b>refund</b>(usd=5)" in html
    assert "paid" in html


def test_a_picture_is_sent_small_and_a_text_file_as_text(tmp_path):
    Image.effect_noise((1500, 1500), 20).save("scan.png")
    (tmp_path / "letter.txt").write_text("Dear <you>", encoding="utf-8")
    row = {"input": "Total?", "expected": "1", "image": "scan.png", "document": "letter.txt", "bot": "2"}
    html = detail_of(run_of(write_csv("cases.csv", [row]), ["exact"]))
    assert 'alt="scan.png" src="data:image/jpeg' in html
    assert "Dear &lt;you&gt;" in html
    assert len(html) < (tmp_path / "scan.png").stat().st_size / 5


def test_all_of_a_long_reply_is_not_highlighted():
    assert "<mark" in detail_of(scripted({"a": ["no"]}))
    assert "<mark" not in detail_of(scripted({"a": ["It goes on and on. " * 10]}))


def test_right_to_left_quotations_keep_their_place_in_a_reason():
    html = detail_of(scripted({"a": ["לא 400 mg"]}, expected="it's so"))
    assert "Read &#39;\u2068לא 400 mg\u2069&#39;; expected &#39;it&#39;s so&#39;" in html


@pytest.mark.parametrize(("uses", "sliced"), [(1, False), (3, True)])
def test_a_column_of_files_is_sliced_only_if_cases_share_them(tmp_path, uses, sliced):
    Image.new("RGB", (4, 4)).save(tmp_path / "a.png")
    rows = [{"input": f"Q{at}", "expected": "x", "bot": "x", "photo": "a.png" * (at < uses)} for at in range(6)]
    assert ("photo" in run_of(write_csv("photos.csv", rows), ["exact"]).slices()["column"].tolist()) == sliced


def test_a_reason_that_several_graders_share_is_saved_once():
    run = scripted({"a": [""]}, ["exact", ek.graders.Format(max_words=3)])
    assert len(state_of(run).rows()[0].grade["grades"]) == 2
    why = run.review()._repr_mimebundle_()["text/html"].rsplit("ekr-why", 1)[1]
    assert why.count(run.results["reason"][0]) == 1
