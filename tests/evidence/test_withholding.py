import json
import re
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.evidence.frozen_run import freeze_all
from evalkit.evidence.notebook.censor import Censor
from evalkit.evidence.redact.options import Withhold
from evalkit.evidence.redact.quotations import Scrubber
from evalkit.evidence.redact.values import Redactor, secrets_in
from tests.support.evidence import NAMES, text_in, ticket_run, tickets
from tests.support.provider import Answer

pytestmark = pytest.mark.slow

FORMS = ("zip", "html", "json", "md", "xlsx", "csv")
ANY_NAME = "|".join(word for name in NAMES for word in rf"\b{name}\b".replace(" ", r"\b \b").split())


def without_pictures(path):
    return re.sub(r"base64,[\w+/=]+", "", text_in(path))


def assert_gone(run, pattern, **choices):
    for form in FORMS:
        assert re.findall(pattern, without_pictures(run.export(f"out.{form}", **choices)), re.IGNORECASE) == [], form
    opened = ek.load_run("out.zip")
    assert opened.score == run.score
    assert ek.verify("out.zip").differences == []
    return opened


@pytest.mark.parametrize(
    ("secret", "text", "left"),
    [
        ("Zoë Quist", "Hi ZOË\n  quist!", "Hi [withheld]!"),
        ("Zoë Quist", "Zoe\u0308 Quist", "[withheld]"),
        ("Zoë Quist", r'{"to": "a\nZo\u00eb Quist"}', r'{"to": "a\n[withheld]"}'),
        ("Zoë Quist", "Dear Ms Quist,", "Dear Ms [withheld],"),
        ("AB-1234", "refAB-1234x", "ref[withheld]x"),
        ("my card was charged twice in May", "You said 'card was charged twice'.", "You said '[withheld]'."),
        ("my card was charged twice in May", "Read 'my card was charged tw…'", "Read '[withheld]'"),
        ("京都の山田", "これは京都の山田です", "これは[withheld]です"),
        ("Zoë Müller", "Zoe Muller wrote", "[withheld] wrote"),
        ("Seán O'Leary", "Sean OLeary's file", "[withheld]'s file"),
        ("555-0104-77", "ring 555010477 or 5550 10477, not 555010478", "ring [withheld] or [withheld], not 555010478"),
        ("GB29NWBK60161331926819", "to gb29 nwbk 6016 1331 9268 19.", "to [withheld]."),
        (12500, "$12,500 of 112,5000", "$[withheld] of 112,5000"),
        (48211.5, "48,211.50 due", "[withheld] due"),
        ("48211.00", "48,211 due", "[withheld] due"),
        ("ann.lee@corp.example", "?to=ann.lee%40corp.example", "?to=[withheld]"),
        ("김민수", "김민수님께", "[withheld]님께"),
        ("high", "a highway, high up", "a highway, [withheld] up"),
        (47, "aged 47 of 470", "aged [withheld] of 470"),
        ("withheld", "[withheld] and withheld", "[withheld] and [withheld]"),
    ],
)
def test_a_value_is_found_however_it_is_quoted(secret, text, left):
    secrets = list(secrets_in("column", secret))
    assert Redactor(secrets).in_case(secrets)(text) == left


def test_what_is_public_is_no_secret_however_it_is_spaced():
    scrub = Scrubber(["log in", "sign up"], public=["I can't login"])
    assert scrub("login or signup") == "login or [withheld]"


def test_withheld_labels_give_no_confusion_matrix():
    run = ticket_run()
    assert "Confusion matrix" in text_in(run.export("open.html"))
    assert "Confusion matrix" not in text_in(run.export("closed.html", scores_only=True))


def test_hiding_pictures_keeps_the_table_around_them():
    withhold, stored = Withhold(["customer"]), state_of(ticket_run()).stored
    censor = Censor(withhold, [stored], [], withhold.redactor(stored.cases))
    html = '<img alt="Quist" src="data:image/png;base64,AAAA"><table><td>70%</td></table>'
    shown = censor.output({"output_type": "display_data", "data": {"text/html": html}})
    assert shown["data"]["text/html"] == "[picture withheld]<table><td>70%</td></table>"


def test_a_redacted_column_also_leaves_messages_replies_reasons_and_notes(provider):
    def script(call):
        name = next(name for name in NAMES if name in call.prompt)
        if "Verdict" in json.dumps(call.messages):
            return f"It greets {name}.\nVerdict: pass"
        return Answer(f"{name.upper()} needs billing", reasoning=f"{name} is cross")

    provider.script = script
    model = provider.model()
    graders = ["label", ek.graders.Judge(model, "It is polite."), lambda r, c: ek.Grade(True, parts={r.text: True})]
    run = ticket_run(model, prompt="{{ customer }} asks: {{ input }}", graders=graders)
    run.mark("t0", True, note="Omar Haddad said so too.", tags=["Quist"], by="Ana")
    opened = assert_gone(run, ANY_NAME, redact="Customer")
    assert opened.results["reply"][0] == "[withheld] needs billing"
    assert "Order 4100" in opened.results["input"][0]
    assert "10 replies graded again by label." in repr(ek.verify("out.zip"))
    assert "Quist" in (run.path / "replies.jsonl").read_text(encoding="utf-8")


def test_an_agents_calls_and_state_are_redacted(provider):
    def find(name: str, state: dict) -> str:
        """Look a customer up."""
        state[name] = 1
        return f"Found {name}"

    def script(call):
        name = next(name for name in NAMES if name in json.dumps(call.messages, ensure_ascii=False))
        return (
            "billing" if call.tool_results else Answer("", tool_calls=[{"name": "find", "arguments": {"name": name}}])
        )

    provider.script = script
    run = ticket_run(provider.model(), cases=tickets()[:2], tools=[find], state={})
    assert "Found" in text_in(run.export("open.zip"))
    assert_gone(run, ANY_NAME + r"|Zo\\+u00eb", redact=["customer"])
    assert_gone(run, ANY_NAME + "|Found", scores_only=True)


def test_redacting_the_answers_leaves_the_grades_unchecked_and_says_so():
    assert_gone(ticket_run(), r"\bbilling|\btech\b", redact=["expected"])
    assert any("10 replies, whose text is withheld" in said for said in ek.verify("out.zip").not_rechecked)


def test_held_out_text_is_withheld_unless_asked_for():
    run = ticket_run(cases=[case | {"holdout": "yes"} for case in tickets()], holdout=True, prompt="Team? {{ input }}")
    run.mark("t0", True, note="Order 4100 is odd.")
    opened = assert_gone(run, r"Order 41|trouble|Dear |\bbilling")
    assert opened.slices("language").equals(run.slices("language"))
    assert "10 held-out cases" in text_in(Path("out.html"))
    assert "Team? {{ input }}" in text_in(Path("out.html"))
    assert "Order 4100" in text_in(run.export("open.zip", holdout=True))


def test_scores_only_keeps_every_figure_and_no_text():
    cases = ek.load_cases(tickets(), columns={"group": "customer"})
    criteria = [{"max_failures": 1, "where": {"language": "DE"}}, {"must_pass": ["t1"]}]
    run = ticket_run(cases=cases, criteria=criteria, examples=[{"input": "My parcel exploded", "expected": "tech"}])
    opened = assert_gone(run, ANY_NAME + r"|Order 41|parcel|\bbilling", scores_only=True)
    assert opened.record["criteria"] == run.record["criteria"]


def test_a_criterion_on_a_redacted_column_keeps_its_verdict_and_not_the_value():
    run = ticket_run(criteria=[{"max_failures": 0, "where": {"customer": "Zoë Quist"}}])
    opened = assert_gone(run, ANY_NAME, redact=["customer"])
    assert opened.record["criteria"][0]["sentence"] == run.record["criteria"][0]["sentence"]


def test_a_column_that_a_criterion_adds_up_is_not_redacted_in_name_only():
    cases = [case | {"refund": "25"} for case in tickets()]
    with pytest.raises(ek.EvalkitError, match="adds up the column 'refund'"):
        ticket_run(cases=cases, criteria=[{"max_failure_cost": 50, "column": "refund"}]).export(
            "a.zip", redact="refund"
        )


def test_ids_that_give_a_redacted_value_away_are_replaced():
    cases = [case | {"id": f"{case['customer']} {case['id']}"} for case in tickets()]
    run = ticket_run(cases=cases, criteria=[{"must_pass": [cases[0]["id"]]}])
    run.mark(cases[3]["id"], True)
    assert assert_gone(run, ANY_NAME, redact=["customer"]).results["case_id"][0] == "case-1"


def test_a_sample_does_not_name_its_strata_after_a_redacted_column():
    sample = ek.load_cases(tickets()).sample(5, by="customer")
    assert_gone(ticket_run(cases=sample), ANY_NAME, redact=["customer"])


def test_peoples_grades_stay_with_their_attempt_when_the_replies_become_alike(provider):
    provider.script = lambda call: f"no idea {call.number}"
    run = ticket_run(provider.model(), cases=tickets()[:2], attempts=2)
    run.mark("t0", True, attempt=2)
    opened = assert_gone(run, "no idea", scores_only=True)
    assert opened.results["outcome"].tolist() == ["fail", "pass", "fail", "fail"]


def test_runs_frozen_together_pair_as_they_did():
    edited = [case | {"input": "Another question"} if case["id"] == "t3" else case for case in tickets()]
    runs = [ticket_run(), ticket_run("better", cases=edited)]
    frozen = freeze_all([state_of(run).stored for run in runs], Withhold(scores_only=True))
    assert ek.compare(*map(ek.Run, frozen)).gained == ek.compare(*runs).gained == ["t6"]


def test_attached_files_travel_unless_they_are_withheld():
    Path("a.txt").write_text("Contract of Zoë Quist", encoding="utf-8")
    Path("b.txt").write_text("Terms of delivery", encoding="utf-8")
    Path("c.csv").write_text(
        "input,file,expected,customer,bot\nq1,a.txt,x,Zoë Quist,x\nq2,b.txt,y,Ivo Brandt,y\n", encoding="utf-8"
    )
    run = ticket_run(cases=ek.load_cases("c.csv", columns={"files": "file"}))
    assert "Contract of" in text_in(run.export("open.zip"))
    assert_gone(run, ANY_NAME, redact=["customer"])
    assert "Terms of delivery" in text_in(Path("out.zip"))
    assert_gone(run, r"Contract|Terms of|a\.txt", redact=["file"])


def test_scores_only_still_says_which_replies_a_judge_was_asked_about(provider):
    provider.script = lambda call: "Verdict: pass"
    run = ticket_run(graders=[ek.graders.Judge(provider.model(), "It is polite.")])
    blind = run.review(by="Ana").blind(10)
    for number in range(10):
        blind.mark(f"t{number}", number > 0)
    opened = ek.load_run(run.export("scores.zip", scores_only=True))
    found = opened.review().agreement("Ana")
    assert (found.agreed, found.total) == (9, 10)
