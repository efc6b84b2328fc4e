import json
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.cli import evidence
from evalkit.errors import EvalkitError
from tests.support.evidence import command, edited_json, forged, ticket_run, tickets
from tests.support.provider import Answer, Provider


def right_answers(call):
    if "Verdict" in json.dumps(call.messages):
        return "Verdict: pass"
    expected = next(case["expected"] for case in tickets() if case["input"] in call.prompt)
    return Answer(expected, input_tokens=1000, output_tokens=100)


@pytest.fixture
def exported(provider, monkeypatch, tmp_path):
    """Gives a function that exports a run and moves on to the recipient's empty folder."""
    monkeypatch.setenv("TEAM_KEY", "team-key-0123456789")
    provider.script = right_answers

    def export(choices=None, **settings):
        model = provider.model(temperature=0, api_key_env="TEAM_KEY", price=(10, 20))
        ticket_run(model, **settings).export("recipient/evidence.zip", **choices or {})
        monkeypatch.chdir(tmp_path / "recipient")
        return len(provider.calls)

    return export


def test_it_shows_the_terms_and_calls_nothing_without_a_yes(exported, provider):
    before = exported()
    result = command("rerun", "evidence.zip")
    assert result.exit_code == 2
    for term in ("10 new calls", f"Endpoint: {provider.url}", "Key variable: TEAM_KEY", "Take care", "cost: $0.12"):
        assert term in result.stderr
    assert (len(provider.calls), list(Path().iterdir())) == (before, [Path("evidence.zip")])


def test_it_sends_the_same_requests_afresh_each_time_and_compares(exported, provider):
    examples = [{"input": "My parcel is late", "expected": "tech", "language": "en"}]
    before = exported(prompt="In {{ language }}: {{ input }}", system="Be brief.", examples=examples, attempts=2)
    result = command("rerun", "evidence.zip", "--yes", "--json")
    bodies = [json.dumps(call.body, sort_keys=True) for call in provider.calls]
    assert sorted(bodies[before:]) == sorted(bodies[:before])
    comparison = json.loads(result.stdout)["comparison"]
    assert (result.exit_code, comparison["difference"]) == (0, 0)
    assert [name for name, found in comparison["inputs"].items() if not found["same"]] == []

    provider.script = lambda call: "no idea"
    assert command("rerun", "evidence.zip", "--yes").exit_code == 1
    assert len(provider.calls) == 3 * before


def test_another_model_and_address_stand_in_for_a_retired_one(exported, provider):
    before = exported(graders=["label", ek.graders.Judge(provider.model(), "It is polite.")], cases=tickets()[:2])
    with Provider() as successor:
        successor.script = right_answers
        address = successor.settings()["api_base"]
        result = command("rerun", "evidence.zip", "--model", "openai/next", "--api-base", address, "-y")
        assert (result.exit_code, len(successor.calls), len(provider.calls)) == (0, 4, before)
        assert [call.body["temperature"] for call in successor.calls if call.body["model"] == "next"] == [0, 0]
    assert "Judge: Model(" in result.stderr
    assert "Likely cost: unknown" in result.stderr


def test_held_out_cases_and_peoples_grades_come_along(provider):
    provider.script = lambda call: "billing"
    run = ticket_run(provider.model(), cases=[case | {"holdout": "yes"} for case in tickets()[:4]], holdout=True)
    run.mark("t0", True, by="Ana")
    run.export("closed.zip")
    assert "text that it needs was withheld" in command("rerun", "closed.zip", "-y").stderr
    result = command("rerun", run.export("open.zip", holdout=True), "-y", "--json", "--runs-dir", "elsewhere")
    assert [side["score"]["passed"] for side in json.loads(result.stdout)["comparison"]["runs"]] == [3, 3]


def test_a_redacted_column_that_the_run_never_read_is_no_obstacle(exported):
    exported({"redact": ["ref"]}, cases=[case | {"ref": "CRM-77"} for case in tickets()[:2]])
    assert command("rerun", "evidence.zip", "-y").exit_code == 0


def test_an_address_that_came_from_a_variable_is_used_and_shown(provider, monkeypatch):
    address = provider.settings()["api_base"]
    with monkeypatch.context() as author:
        author.setenv("HOSTED_VLLM_API_BASE", address)
        ticket_run(ek.Model("hosted_vllm/small"), cases=tickets()[:1]).export("evidence.zip")
    assert f"Endpoint: {address}" in command("rerun", "evidence.zip").stderr


def test_a_folder_or_header_that_a_record_names_is_shown_and_left_alone(exported, provider):
    before = exported(cases=tickets()[:1])
    for settings, shown in (
        ({"name": "local/./weights"}, "weights from the folder"),
        (provider.settings() | {"headers_env": {"X-Team": "PAYROLL_PASSWORD"}}, "the value of PAYROLL_PASSWORD"),
    ):
        change = edited_json(
            lambda record, settings=settings: record.update(
                endpoint=None, model={"name": settings["name"], "kind": "model", "settings": settings}
            )
        )
        Path("strange.zip").write_bytes(forged("evidence.zip", "record.json", change))
        result = command("rerun", "strange.zip")
        assert (result.exit_code, len(provider.calls)) == (2, before)
        assert shown in result.stderr


def test_what_a_record_cannot_rebuild_is_refused_by_name(provider):
    ticket_run().export("recorded.zip")
    assert "--model" in command("rerun", "recorded.zip", "-y").stderr
    ticket_run(provider.model(), cases=tickets()[:1], graders=[lambda reply, case: True]).export("custom.zip")
    assert "is Python code" in command("rerun", "custom.zip", "-y").stderr
    assert "holds no case" in command("rerun", ticket_run().export("record.json"), "-y").stderr
    assert len(provider.calls) == 1


@pytest.mark.parametrize("answer", [True, False])
def test_at_a_terminal_the_user_decides(monkeypatch, answer):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("click.termui.visible_prompt_func", lambda _: "y" if answer else "")
    try:
        evidence.confirm("Go ahead?", "No terminal.")
    except EvalkitError as error:
        assert (answer, str(error)) == (False, "Stopped. Nothing was spent.")
    else:
        assert answer
