"""Suggesting a revision."""

import pytest

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.api.workload_settings import spec_of
from evalkit.revision.request import MOST_FAILURES, draft_request
from evalkit.revision.suggestion import ask_for_revision, assess_revision
from evalkit.workload.spec import Prompt
from tests.support.provider import Answer, Fault

INPUTS = [
    "I was charged twice for my March subscription, please help",
    "App keeps crashing",
    "我的订单已经三个星期没有发货了，请尽快处理",
    *(f"Ticket {number} about something else" for number in range(10)),
]
REVISED = "<why>Names the teams.</why>\n<system></system>\n<prompt>\nBilling or tech?\n{{ input }}\n</prompt>"


def tickets(held_out=()):
    cases = [
        {"id": f"t{n}", "input": text, "expected": "billing", "old": "x", "owner": "Ann", "holdout": n in held_out}
        for n, text in enumerate(INPUTS)
    ]
    return ek.Workload("tickets", cases=cases, prompt="Which team?\n{{ input }}", system="Be brief.", graders=["exact"])


@pytest.fixture
def run():
    return ek.run(tickets(), ek.Recorded("old"))


@pytest.fixture
def request_(run):
    return draft_request(spec_of(tickets()), state_of(run).stored, "It never names a team.")


def test_what_is_shown_is_all_that_is_sent_and_it_is_paid_for_once(request_, provider):
    provider.script = lambda call: Answer(REVISED, input_tokens=1000, output_tokens=100)
    model = provider.model(price=(1, 10))
    revision = ask_for_revision(request_, model)
    assert provider.calls[0].messages == [{"role": "user", "content": request_.text}]
    assert all(part in request_.text for part in ("Which team?", "Be brief.", INPUTS[0], "It never names a team."))
    assert "Ann" not in request_.text
    assert (revision.prompt.prompt, revision.prompt.system) == ("Billing or tech?\n{{ input }}", None)
    assert [change["what"] for change in revision.changes] == ["Prompt", "System prompt"]
    assert (revision.why, revision.problems, revision.warnings) == ("Names the teams.", [], [])
    assert revision.cost_usd == pytest.approx(0.002)
    assert (ask_for_revision(request_, model), len(provider.calls)) == (revision, 1)
    ask_for_revision(request_, model, draw=2)
    assert len(provider.calls) == 2


def test_failures_with_a_note_come_first(run):
    run.review().mark("t12", False, note="Should ask for the order.")
    request = draft_request(spec_of(tickets()), state_of(run).stored)
    assert (request.case_ids[0], len(request.case_ids)) == ("t12", MOST_FAILURES)
    assert "Should ask for the order." in request.text


def test_a_held_out_case_is_never_sent_even_if_it_was_set_aside_after_the_run(run):
    later = tickets(held_out=[0, 1])
    request = draft_request(spec_of(later), state_of(run).stored)
    assert not any(text in request.text for text in INPUTS[:2])
    with pytest.raises(ek.EvalkitError, match="held-out"):
        draft_request(spec_of(later), state_of(ek.run(later, ek.Recorded("old"), holdout=True)).stored)


def test_with_no_failure_it_needs_a_note():
    with pytest.raises(ek.EvalkitError, match="has not been run"):
        draft_request(spec_of(tickets()), None)
    assert draft_request(spec_of(tickets()), None, "Shorter.").case_ids == []


@pytest.mark.parametrize(
    ("reply", "prompt", "system"),
    [
        ("Sure!\n<prompt>\n```text\nTeam? {{ input }}\n```\n</prompt>\nGood luck.", "Team? {{ input }}", "Be brief."),
        ("<think><prompt>No.</prompt></think><prompt>Team? {{ input }}</prompt>", "Team? {{ input }}", "Be brief."),
        (
            "<system>Hi.</system><prompt>See <prompt>{{ input }}</prompt></prompt>",
            "See <prompt>{{ input }}</prompt>",
            "Hi.",
        ),
        ("<why>The <prompt> was vague.</why>\n<prompt>Team? {{ input }}</prompt>", "Team? {{ input }}", "Be brief."),
        ("<prompt>Team?\n<system>{{ input }}</system></prompt>", "Team?\n<system>{{ input }}</system>", "Be brief."),
    ],
)
def test_the_revision_is_read_as_models_write_it(request_, provider, reply, prompt, system):
    provider.script = lambda call: reply
    revised = ask_for_revision(request_, provider.model()).prompt
    assert (revised.prompt, revised.system) == (prompt, system)


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        ("I can't.", "did not reply with a prompt"),
        (Answer(REVISED, finish_reason="length"), "cut off"),
        (Fault(400), "no revision"),
    ],
)
def test_a_reply_that_is_no_revision_says_so(request_, provider, reply, advice):
    provider.script = lambda call: reply
    with pytest.raises(ek.EvalkitError, match=advice):
        ask_for_revision(request_, provider.model())


def assessed(text):
    return assess_revision(spec_of(tickets()), Prompt(None, text, "Be brief.", []))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Which team? {input}", "leaves out {{ input }}"),
        ("{{ input }} {{ ticket }}", "no such column"),
        ("{{ input }} {{ expected }}", "expected answer"),
        ("Which team?\n{{ input }}", "the same"),
    ],
)
def test_its_placeholders_are_checked(text, problem):
    [found] = assessed(text).problems
    assert problem in found


@pytest.mark.parametrize(
    ("addition", "quoted"),
    [
        ("If someone was CHARGED TWICE for my march subscription, say billing.", ["t0"]),
        ("“App keeps crashing!” is tech.", ["t1"]),
        ("订单已经三个星期没有发货了 is shipping.", ["t2"]),
        ("Double charges go to billing, and crashes to tech.", []),
    ],
)
def test_it_warns_when_it_quotes_a_case(addition, quoted):
    revision = assessed(f"{addition}\n{{{{ input }}}}")
    assert (revision.quoted, len(revision.warnings)) == (quoted, len(quoted))
