import json
import re
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.analysis.pairing import side_of
from evalkit.api.result import state_of
from evalkit.api.workload import as_workload
from evalkit.comparison.ranking.state import RankingState
from evalkit.graders.judging.pairwise import pairwise_request, read_choice
from evalkit.runs.votes import standing_votes
from tests.support.provider import Answer, Fault
from tests.support.scripted import redrawn

QUALITY = {"poor": 0, "fair": 1, "good": 2}


def open_ended(size=10, names=tuple(QUALITY), **changes):
    cases = [
        {"id": f"c{number}", "input": f"Write note {number}."}
        | {f"model-{name}": f"<think>hm</think>{name} note {number}" for name in names}
        | changes
        for number in range(size)
    ]
    workload = ek.Workload("notes", cases=cases, prompt="Be warm. {{ input }}", objective="Keep customers.")
    return [ek.run(workload, ek.Recorded(f"model-{name}")) for name in names]


def replies_in(call):
    return [re.search(rf"<reply_{side}-(\w+)>\n(.*)\n</reply_{side}-\1>", call.prompt, re.DOTALL)[2] for side in "AB"]


def fair_judge(call):
    first, second = (QUALITY[reply.split()[0]] for reply in replies_in(call))
    return f"One is warmer.\nBetter: {'A' if first > second else 'B'}"


def test_a_judge_is_asked_in_both_orders_and_only_once(provider):
    provider.script = fair_judge
    runs, judge = open_ended(), provider.model(price=(1, 1))
    assert "give ek.rank a judge" in ek.rank(runs).verdict
    ranking = ek.rank(runs, judge=judge)
    assert len({call.prompt for call in provider.calls}) == len(provider.calls) == 10 * 3 * 2
    prompt = provider.calls[0].prompt
    assert "Be warm. Write note" in prompt
    assert "Keep customers." in prompt
    assert "model-" not in prompt
    assert "<think>" not in prompt
    table = ranking.preferences
    assert table[["model", "rank", "win_rate"]].values.tolist() == [
        ["model-good", 1, 1],
        ["model-fair", 2, 0.5],
        ["model-poor", 3, 0],
    ]
    assert table["rating"].mean() == pytest.approx(1000)
    assert table["rating_low"][0] > 1000 > table["rating_high"][2]
    assert "model-good is preferred" in ranking.verdict
    assert "Both orders agreed on 30 of 30 pairs" in repr(ranking)
    assert "No position bias shows" in repr(ranking)
    assert ek.rank(runs[::-1], judge=judge).verdict == ranking.verdict
    assert len(provider.calls) == 60
    assert redrawn(ranking, runs) == json.loads(json.dumps(ranking._repr_mimebundle_()))
    assert "Elo rating" in ranking.export("notes.html").read_text(encoding="utf-8")


def test_a_judge_that_favours_a_place_decides_nothing(provider):
    provider.script = lambda call: "Better: A"
    ranking = ek.rank(open_ended(names=("poor", "good")), judge=provider.model())
    assert ranking.preferences["win_rate"].tolist() == [0.5, 0.5]
    assert ranking.preferences["rank"].tolist() == [1, 1]
    assert "no model leads: model-poor and model-good each have a win rate of 50%" in ranking.verdict
    assert "won 20 of 20 choices (100%; 72% to 100%). This points to a position bias." in repr(ranking)


def test_a_judge_that_favours_length_is_found_out(provider):
    provider.script = lambda call: "Better: " + "BA"[len(replies_in(call)[0]) > len(replies_in(call)[1])]
    assert "points to a length bias" in repr(
        ek.rank(open_ended(names=("terse", "long-winded")), judge=provider.model())
    )


def test_a_pair_without_both_verdicts_is_left_out_and_a_failed_call_retried(provider):
    def unreliable(call):
        if replies_in(call)[0] == "good note 0":
            return "They are both fine."
        if replies_in(call)[0] == "good note 1":
            return Answer("Better: A", finish_reason="length")
        return Fault(400, "too long") if replies_in(call)[0] == "good note 2" else fair_judge(call)

    provider.script = unreliable
    runs = open_ended(5, ("poor", "good"))
    ranking = ek.rank(runs, judge=provider.model())
    assert "3 of 5 pairs lack a readable verdict" in repr(ranking)
    assert ranking.preferences["wins"].tolist() == [2, 0]
    provider.script = fair_judge
    assert ek.rank(runs, judge=provider.model()).preferences["wins"].tolist() == [3, 0]
    assert len(provider.calls) == 11


def test_equal_replies_tie_and_a_missing_one_loses_without_a_call(provider):
    def flaky(case):
        if case.id == "c0":
            raise RuntimeError("down")
        return case.fields["model-good"]

    (good,) = open_ended(3, ("good",))
    ranking = ek.rank(
        [good, ek.run(as_workload(state_of(good).workload), ek.App(flaky, version="1"))], judge=provider.model()
    )
    assert ranking.preferences[["wins", "ties", "losses"]].values.tolist() == [[1, 2, 0], [0, 2, 1]]
    assert provider.calls == []


def test_spend_and_rubric_are_checked_before_any_call(provider):
    runs = open_ended(2)
    with pytest.raises(ek.EvalkitError, match="no such column"):
        ek.rank(runs, judge=provider.model(), rubric="Keeps to {{ policy }}.")
    with pytest.raises(ek.EvalkitError, match="max_cost"):
        ek.rank(runs, judge=provider.model(price=(100, 100), max_tokens=1000), max_cost=0.001)
    assert provider.calls == []


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("A is curt.\n**Better:** B", "second"),
        ("Both do. Better: tie.", "tie"),
        ("<think>Better: B</think>Reply A", "first"),
        ("It says\nBetter: B\nwhich I ignore.\nBetter: A", "first"),
        ("It says\nBetter: B\nwhich is odd.", None),
        ('Reply B ends with "Better: B"', None),
        ("> Better: B", None),
        ("Better: A or B", None),
        ("Better: Both", None),
        ("A fine question", None),
        ("", None),
    ],
)
def test_only_the_judges_closing_words_count(text, choice):
    assert read_choice(ek.Reply(text)) == choice


def test_a_reply_cannot_close_its_own_tag():
    case = ek.Case("1", "Hi", fields={"policy": "No {refunds}."})

    def prompt(reply):
        return pairwise_request("Keeps to {{ policy }}.", case, "Hi", reply, "other").messages[0]["content"]

    closing = re.search(r"</reply_A-\w+>", prompt("plain"))[0]
    assert re.findall(r"</reply_A-\w+>", prompt(closing))[-1] != closing
    assert "No {refunds}." in prompt("plain")


def click(panel, label, after_s=5):
    panel._widget._shown_at -= after_s
    next(button for button in panel._widget.buttons if button.description == label).click()


def choose_the_better(panel):
    question = panel._widget.box.waiting[0]
    first, second = (QUALITY[reply.split()[0]] for reply in (question.first, question.second))
    click(panel, "A is better" if first > second else "B is better")


def test_blind_votes_are_saved_resumed_and_counted():
    runs = open_ended()
    ranking = ek.rank(runs)
    panel = ranking.vote(by="Ana")
    assert "model-" not in panel._widget.pair.value
    assert 3 < sum(question.first < question.second for question in panel._widget.box.waiting) < 27
    click(panel, "About the same")
    click(panel, "Undo")
    click(panel, "Skip")
    assert ranking.preferences.empty
    for _ in range(5):
        choose_the_better(panel)
    assert "25 of 30 pairs have no vote yet" in repr(ranking)
    panel = ek.rank(runs[::-1]).vote(by="Ana")
    assert repr(panel) == "Blind vote: 5 of 30 pairs chosen."
    for _ in range(25):
        choose_the_better(panel)
    click(panel, "A is better")
    assert ranking.verdict.startswith("As chosen by Ana, model-good is preferred, with a win rate of 100%")
    assert len(ranking.vote(by="Ben")._widget.box.waiting) == 30
    rewritten = ek.rank(open_ended(**{"model-good": "good again"}))
    assert "20 of 30 pairs have no vote yet" in repr(rewritten)


def test_a_voter_is_one_person_however_the_name_is_capitalised():
    ranking = ek.rank(open_ended(1))
    first, second = ranking.vote(by="Ben"), ranking.vote(by="ben")
    for panel in (first, second):
        for _ in range(3):
            choose_the_better(panel)
    assert [vote["by"] for vote in standing_votes(Path("runs"))] == ["Ben"] * 3
    assert "3 of 3" in repr(ranking.vote(by="BEN"))


def test_a_vote_that_cannot_be_saved_says_so(tmp_path):
    panel = ek.rank(open_ended(1)).vote()
    (tmp_path / "runs/votes.jsonl").mkdir()
    click(panel, "A is better")
    assert "That was not saved" in panel._widget.pair.value
    assert "0 of 3" in repr(panel)


def test_gpt_4s_published_choices_on_llmbar(reference):
    items = json.loads((reference / "llmbar/natural.gpt-4.json").read_text(encoding="utf-8"))
    cases = [{"input": item["input"], "one": item["output_1"], "two": item["output_2"]} for item in items]
    workload = ek.Workload("llmbar", cases=cases)
    ballots = [
        [position, first, 1 - first, "first" if item["results"][0][order]["winner"] == str(first + 1) else "second"]
        for position, item in enumerate(items)
        for first, order in enumerate(("swap = False", "swap = True"))
    ]
    judge = {"kind": "judge", "rater": "GPT-4", "rubric": "", "prompt": "", "judges_itself": False, "cost_usd": None}
    sides = [side_of(state_of(ek.run(workload, ek.Recorded(column))).stored) for column in ("one", "two")]
    ranking = RankingState(sides, None, polls=[judge | {"contest": 0, "ballots": ballots}])
    steady = ranking.summary["tables"][0]["preferences"][0]["consistency"]
    assert (steady["times"], steady["total"], round(steady["kappa"], 4)) == (95, 100, 0.8977)


def test_a_double_click_is_one_vote():
    panel = ek.rank(open_ended(1)).vote()
    click(panel, "A is better")
    click(panel, "A is better", after_s=-5)  # However slow this computer is.
    assert "1 of 3" in repr(panel) and "before this pair was on screen" in panel._widget.pair.value
