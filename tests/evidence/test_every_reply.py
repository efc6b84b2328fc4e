import re
from html import unescape

import pytest

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.evidence.frozen_run import freeze_all
from evalkit.evidence.redact.options import Withhold
from evalkit.evidence.replies import view
from tests.support.evidence import NAMES, text_in, ticket_run, tickets


def frozen(*runs, **choices):
    return freeze_all([state_of(run).stored for run in runs], Withhold(**choices))


def listed(html):
    return re.findall(r"<b><bdi>(.*?)</bdi>", html)


def answering(replies, name="bot", **settings):
    cases = [{"id": f"c{n}", "input": f"Question {n}?", "expected": "yes", name: r} for n, r in enumerate(replies)]
    return ek.run(ek.Workload("questions", cases=cases, **({"graders": ["exact"]} | settings)), ek.Recorded(name))


def test_a_report_holds_every_reply_whole_with_the_failures_first():
    long = " ".join(f"word{number}" for number in range(6_000))
    replies = ["yes", long, *(f"no {number}" for number in range(27)), "yes", "<script>alert(1)</script> & $5"]
    page = text_in(answering(replies).export("report.html"))
    assert listed(page) == [f"c{number}" for number in (*range(1, 29), 30, 0, 29)]
    assert [reply for reply in replies if f">{reply}</dd>" not in unescape(page)] == []
    assert "<script" not in page
    assert "left out" not in page


def test_it_shows_only_what_the_export_holds():
    cases = [*tickets(), {"id": "h1", "input": "A zebra invoice.", "expected": "tech", "bot": "Quokka", "holdout": "y"}]
    runs = ticket_run(cases=cases), ticket_run(cases=cases, holdout=True)
    html = view.every_reply(frozen(*runs, redact=["customer"]))
    assert len(listed(html)) == 11
    assert re.findall("|".join(["zebra", "Quokka", *" ".join(NAMES).split()]), html) == []
    with pytest.raises(KeyError):
        view.every_reply([state_of(runs[0]).stored])


def test_a_column_that_no_model_saw_and_no_slice_names_stays_off_the_page():
    cases = [case | {"phone": f"555-01{n:02}", "order": f"parcel {n}"} for n, case in enumerate(tickets())]
    html = view.every_reply(frozen(ticket_run(cases=cases, prompt="{{ input }} {{ order }}")))
    assert "parcel 3" in html
    assert "<dt>language</dt>" in html
    assert "555-01" not in html


def test_when_room_runs_out_each_run_keeps_its_failures_and_the_rest_is_named(monkeypatch):
    runs = frozen(answering(["yes"] * 30 + ["no"] * 3), answering(["no"] * 2 + ["yes"] * 31, "other"))
    monkeypatch.setattr(view, "ROOM", 5_000)
    html = view.every_reply(runs, kept_in="the archive")
    shown = listed(html)
    assert shown[:3] == ["c30", "c31", "c32"]
    assert re.search(r"2 cases that did not pass</summary>", html)
    assert 5 < len(shown) < 20
    assert f"so {66 - len(shown)} cases are left out, as listed under each run. All are in the archive." in html
    assert sum(map(int, re.findall(r"\((\d+) left out\)", html))) == 66 - len(shown)


def test_one_huge_reply_is_named_and_does_not_take_the_rest_with_it(monkeypatch):
    monkeypatch.setattr(view, "ROOM", 5_000)
    html = view.every_reply(frozen(answering(["no " * 2_000, "no", "yes"])))
    assert listed(html) == ["c1", "c2"]
    assert "Left out for lack of room: c0." in html


def test_an_earlier_state_of_a_run_lists_only_what_changed():
    run = ticket_run()
    before = frozen(run)
    run.mark("t3", True, by="Ana", note="Either team would do.")
    html = view.every_reply([*before, *frozen(run)])
    now, earlier = html.split("as it stood earlier")
    assert (listed(now)[:3], len(listed(now)), listed(earlier)) == (["t0", "t6", "t1"], 10, ["t3"])
    assert "Either team would do." in now


def test_attempts_that_differ_are_all_shown_and_those_alike_once():
    replies = iter(["yes", "maybe", "yes"])
    workload = ek.Workload("questions", cases=[{"input": "Well?", "expected": "yes"}], graders=["exact"])
    run = ek.run(workload, ek.App(lambda case: next(replies), name="moody", version="1"), attempts=3, concurrency=1)
    html = view.every_reply(frozen(run))
    assert "2 of 3 attempts passed" in html
    assert re.findall(r"<dd>([\d and]+):", html) == ["2", "1 and 3"]


def test_replies_that_nobody_graded_are_not_called_failures():
    html = view.every_reply(frozen(answering(["Hello."], graders=[])))
    assert "1 case with no grade" in html
    assert "did not pass" not in html
