import csv
import json
import re
import socket
from pathlib import Path

import jsonschema
import openpyxl
import pytest
from markdown_it import MarkdownIt
from openpyxl.utils.escape import unescape

import evalkit as ek
from evalkit.hashing import digest_bytes
from evalkit.json_schema import PUBLISHED
from tests.support.evidence import command, files_in, text_in, ticket_run, tickets
from tests.support.provider import Answer, Fault

pytestmark = pytest.mark.slow

FORMS = ("zip", "html", "json", "md", "xlsx", "csv")


def export_id(path):
    return json.loads(path.read_text(encoding="utf-8"))["export"]["id"]


def test_a_bundle_holds_the_run_its_peoples_grades_the_report_and_their_hashes(tmp_path):
    run = ticket_run()
    run.mark("t0", True, note="Fair enough.", by="Ana")
    files = files_in(run.export("tickets.zip"))
    manifest = json.loads(files.pop("manifest.json"))
    assert set(files) == {"record.json", "cases.jsonl", "replies.jsonl", "grades.jsonl", "reviews.jsonl", "report.html"}
    assert manifest["files"] == {name: digest_bytes(content) for name, content in files.items()}
    assert "10 replies" in manifest["holds"]
    assert manifest["withheld"] == []

    run.mark("t3", True, by="Ana")
    opened = ek.load_run("tickets.zip")
    assert (opened.score.passed, run.score.passed, opened.path) == (8, 9, None)
    assert opened.results["reply"].tolist() == run.results["reply"].tolist()


def test_every_form_carries_one_id_which_changes_with_the_evidence():
    run = ticket_run()
    paths = [run.export(f"first.{form}") for form in FORMS]
    first = export_id(Path("first.json"))
    assert [path.name for path in paths if first not in text_in(path)] == []
    run.mark("t0", True)
    assert export_id(run.export("second.json")) != first


def test_the_report_gives_what_someone_needs_to_decide():
    run = ticket_run(criteria=[{"min_pass_rate": 0.9}])
    page = text_in(run.export("report.html"))
    for expected in (
        *("Send each ticket to the right team.", "Criteria missed.", "7 of 10 passed (70%)", "expect 40% to 89%"),
        *(
            "language",
            "Order 4100",
            "Cost per pass",
            "System prompt",
            "did not go to plan",
            "What this run does not show",
        ),
        *("each case was asked once", "only stored run", "Nothing was withheld."),
    ):
        assert expected in page
    assert "<script" not in page
    assert not re.search(r'(src|href)="(?!data:)', page)


def test_a_run_without_a_result_exports_and_says_so(provider):
    provider.script = lambda call: Fault(500, "down")
    run = ticket_run(provider.model(retries=0), cases=tickets()[:2])
    for form in FORMS:
        run.export(f"failed.{form}")
    assert "No result" in text_in(Path("failed.html"))
    assert ek.verify("failed.zip").ok


def test_text_stays_text_in_every_form():
    replies = ["=2+5", "@home", "<script>alert(1)</script>", "Zoë 京都 from $40 to $65"]
    tag = "![x](http://127.0.0.1/x) | *b* <i>"
    cases = [
        {"input": f"q{n}", "expected": "a", "bot": reply, "kind": tag * (n % 2)} for n, reply in enumerate(replies)
    ]
    run = ticket_run(cases=cases, graders=["exact"], objective="# @team `x`")

    sheet = openpyxl.load_workbook(run.export("r.xlsx"))["Results"]
    assert [(row[4].value, row[4].data_type) for row in sheet.iter_rows(min_row=2)] == [(r, "s") for r in replies]
    with run.export("r.csv").open(encoding="utf-8-sig", newline="") as stream:
        assert [row["reply"] for row in csv.DictReader(stream)] == ["'=2+5", "'@home", *replies[2:]]
    assert "<script>" not in text_in(run.export("r.html"))
    shown = MarkdownIt().enable("table").render(text_in(run.export("r.md")))
    assert not re.search("<(img|a|em|i|code|h1)[ >]|@team", shown)
    assert "| *b* &lt;i&gt;" in shown
    assert ek.load_run(run.export("r.zip")).results["reply"].tolist() == replies


def test_no_form_carries_a_key_the_home_folder_or_the_host_name(monkeypatch, tmp_path):
    home, key = tmp_path / "home" / "zquist", "sk-test-0123456789abcdefghij"
    monkeypatch.setattr(Path, "home", lambda: home)
    monkeypatch.setattr(socket, "gethostname", lambda: "zquist-laptop.corp.example")
    leak = f"See\n{home / 'notes.txt'} on zquist-laptop.corp.example with {key}"
    run = ticket_run(cases=[case | {"bot": f"{leak} {case['bot']}"} for case in tickets()], objective=leak)
    run.mark("t0", True, note=leak)
    monkeypatch.setenv("SOME_API_KEY", key)
    for form in FORMS:
        assert not re.search(f"zquist|{key}", text_in(run.export(f"clean.{form}"))), form
    assert ek.load_run("clean.zip").score == run.score
    assert ek.verify("clean.zip").ok


def test_a_computer_named_by_an_everyday_word_does_not_spoil_replies(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "mars")
    run = ticket_run(cases=[{"input": "Red planet?", "expected": "Mars", "bot": "Mars, says http://mars:80"}])
    assert ek.load_run(run.export("r.zip")).results["reply"][0] == "Mars, says http://localhost:80"


def test_the_card_explains_drift_since_an_export(provider):
    provider.script = lambda call: Fault(500, "down") if "4101" in call.prompt else "billing"
    model = provider.model(retries=0)
    first = export_id(ticket_run(model).export("march.json"))
    assert f"as {first}." in repr(ticket_run(model))

    provider.script = lambda call: "billing"
    run = ticket_run(model)
    assert re.search(rf"40% as exported on \d+ \w+ \d+ \({first}\), 50% now, because 1 more call brought", repr(run))
    run.mark("t0", True)
    assert "60% now, because people's grades changed and 1 more call" in repr(run)
    relabelled = [case | {"expected": "billing"} if case["id"] in ("t2", "t4") else case for case in tickets()]
    assert "80% now, because the cases or their labels changed" in repr(ticket_run(model, cases=relabelled))
    assert "as exported" not in repr(ticket_run(model, prompt="Team? {{ input }}"))


def test_a_report_discloses_what_else_was_tried_and_what_changed_after():
    ticket_run()
    ticket_run("better")
    ek.run(
        ek.Workload("other", cases=[{"input": "x", "expected": "y", "bot": "y"}], graders=["exact"]), ek.Recorded("bot")
    )
    trimmed = [case | {"expected": "tech"} if case["id"] == "t3" else case for case in tickets()[1:]]
    run = ticket_run(cases=trimmed)
    page = text_in(run.export("report.html"))
    assert "3 stored runs of 2 configurations" in page
    assert "they scored 70% to 90%" in page
    assert "1 case removed or left out after results were seen, of which 1 had not passed: t0." in page
    assert "1 case relabelled after results were seen: t3." in page
    assert "3 stored runs" in text_in(ek.load_run(run.export("r.zip")).export("again.html"))


def test_records_of_every_kind_fit_the_published_schema(provider):
    schema = json.loads(PUBLISHED.read_text(encoding="utf-8"))
    jsonschema.Draft202012Validator.check_schema(schema)
    provider.script = lambda call: Answer("billing\nVerdict: pass", input_tokens=9, output_tokens=2)
    model, cases = provider.model(price=(1, 2), max_tokens=9), tickets()[:4]

    def lookup(order: str) -> str:
        """Find an order."""
        return order

    runs = [
        ticket_run(criteria=[{"max_failures": 0, "where": {"language": "de"}}]),
        ticket_run(model, cases, attempts=2, system="Be brief.", examples=[{"input": "a", "expected": "tech"}]),
        ticket_run(model, cases, graders=[ek.graders.Judge(model, "It is polite."), lambda reply, case: True]),
        ticket_run(model, cases, tools=[lookup], graders=[]),
        ticket_run(ek.App(lambda case: "tech", name="app", version="1", settings={"temperature": 0}), cases),
        ticket_run(cases=[case | {"holdout": "yes"} for case in cases], holdout=True),
        ticket_run().regrade(["contains"]),
        ek.run(ek.Workload("capped", cases=cases, graders=["label"]), model, max_cost=0, draw=2),
    ]
    described = schema["properties"]
    for run in runs:
        exported = json.loads(text_in(run.export("record.json")))
        for record in (run.record, exported):
            jsonschema.validate(record, schema)
        assert exported.keys() <= described.keys()
        assert exported["export"].keys() <= described["export"]["properties"].keys()
        assert ek.verify(run.export("run.zip")).differences == []
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(runs[0].record | {"score": {"passed": "all"}}, schema)


def test_the_format_page_names_every_key_of_the_schema(repository):
    page = (repository / "docs" / "record.md").read_text(encoding="utf-8")
    keys = json.loads(PUBLISHED.read_text(encoding="utf-8"))["properties"]
    names = [name for key, value in keys.items() for name in (key, *value.get("properties", ()))]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_a_bad_name_or_place_is_refused_and_nothing_is_written():
    run = ticket_run()
    before = (run.path / "record.json").read_bytes()
    with pytest.raises(ek.EvalkitError, match=r"End report.pdf in \.zip"):
        run.export("report.pdf")
    with pytest.raises(ek.EvalkitError, match="Did you mean 'customer'"):
        run.export("report.html", redact=["custmer"])
    with pytest.raises(ek.EvalkitError, match="run's own folder"):
        run.export(run.path / "record.json")
    assert (run.path / "record.json").read_bytes() == before
    assert [path.name for path in Path().iterdir()] == ["runs"]


def test_the_command_takes_a_runs_id_and_lists_what_the_export_holds():
    run = ticket_run()
    result = command("export", run.path.name, "out/t.zip", "--redact", "customer")
    assert result.exit_code == 0
    assert "10 cases" in result.stdout
    assert "Withheld: The text of 'customer'" in result.stdout
    made = json.loads(command("export", "out/t.zip", "t.md", "--json").stdout)
    assert "customer" in made["withheld"][0]
    assert command("export", "out/t.zip", "out/t.zip").exit_code == 2
    assert command("export", "missing", "t.zip").exit_code == 2


@pytest.mark.parametrize("piece", ["word ", "😀", "\x07_x0041_"])
def test_a_reply_too_long_for_a_cell_goes_on_in_the_next_columns(piece):
    reply = "=" + piece * (40_000 // len(piece)) + "end"
    cases = [{"input": "Long?", "expected": "no"}, {"input": "Short?", "expected": "no"}]
    bot = ek.App(lambda case: reply if case.input == "Long?" else "no", name="bot", version="1")
    path = ek.run(ek.Workload("long", cases=cases, graders=["exact"]), bot).export("long.xlsx")
    headers, long, short = openpyxl.load_workbook(path)["Results"].values
    parts = [at for at, header in enumerate(headers) if header == "reply" or header.startswith("reply (part ")]
    assert "".join(unescape(long[at]) for at in parts) == reply
    assert max(len(long[at].encode("utf-16-le")) // 2 for at in parts) <= 32_767
    assert [short[at] for at in parts] == ["no", *[None] * (len(parts) - 1)]
