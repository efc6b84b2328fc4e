import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from evalkit.cli import main
from evalkit.trust.approvals import approved_for
from evalkit.trust.reach import concerns_in, reach_of
from evalkit.workload.file import read_workload_file

FILE = Path("theirs/w.yaml")
THERE = {"name": "openai/x", "api_base": "http://127.0.0.1:9/v1"}


def write(**keys):
    FILE.parent.mkdir(exist_ok=True)
    FILE.with_name("cases.csv").write_text("input,expected\na,a\nb,b\n", encoding="utf-8")
    settings = {"cases": "cases.csv", "graders": ["exact"], "models": ["local"]} | keys
    FILE.write_text("".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items()), encoding="utf-8")


def concerns(**keys):
    write(**keys)
    return concerns_in(reach_of(read_workload_file(FILE), FILE))


def check(*flags):
    return CliRunner().invoke(main, ["check", str(FILE), *flags])


@pytest.mark.parametrize(
    "keys",
    [
        {"models": [THERE]},
        {"models": [THERE | {"temperature": "warm"}]},
        {"models": [{"name": "openai/x", "api_base": "http://["}]},
        {"models": [{"name": "openai/x", "api_key_env": "DATABASE_PASSWORD"}]},
        {"models": [{"name": "openai/x", "headers_env": {"X-Team": "HOME"}}]},
        {"models": ["local/../weights"]},
        {"graders": [{"Judge": {"model": THERE, "rubric": "Polite."}}]},
        {"graders": [{"label": {"reader": THERE}}]},
        {"graders": ["Code"]},
        {"cases": "../private.csv"},
        {"cases": {"source": "cases.csv", "files_under": "~"}},
        {"cases": [{"input": "Read this", "file": "private.txt"}]},
        {"examples": "../private.csv"},
        {"prompts": {"a": "{{ input }}", "b": {"examples": "../private.csv", "hidden": True}}},
    ],
    ids=str,
)
def test_each_way_out_of_the_folder_needs_approval(keys):
    Path("private.txt").write_text("Mine", encoding="utf-8")
    assert len(concerns(**keys)) == 1


def test_a_provider_that_gets_only_its_own_key_needs_none(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    models = [
        "local",
        "openai/x",
        {"name": "anthropic/x", "api_key_env": "ANTHROPIC_API_KEY"},
        {"recorded": "expected"},
    ]
    assert not concerns(models=models, cases="hf://owner/name", examples="more/examples.csv")


def test_an_address_or_a_link_that_came_beside_the_file_counts():
    write()
    FILE.with_name(".env").write_text("OPENAI_BASE_URL=http://127.0.0.1:9/v1\n", encoding="utf-8")
    FILE.with_name("link.csv").symlink_to(Path("private.csv").absolute())
    assert len(concerns(models=["openai/x"], cases="link.csv")) == 2


def test_only_the_parts_that_matter_change_what_was_approved():
    first = concerns(models=[THERE])
    assert concerns(models=[THERE | {"name": "openai/y", "seed": 1}], prompt="Hi {{ input }}") == first
    assert concerns(models=[THERE | {"api_key_env": "OPENAI_API_KEY"}]) != first
    assert concerns(graders=["code"]) != concerns(graders=[{"code": {"allow_unsandboxed": True}}])


def test_check_lists_it_all_and_shows_no_secret(monkeypatch):
    monkeypatch.setenv("TEAM", "the-value-itself")
    model = {"name": "openai/x", "api_base": "http://me:hunter2@127.0.0.1:9/v1", "api_key_env": "MINE"}
    judge = {"model": THERE | {"headers_env": {"X-Team": "TEAM"}}, "rubric": "Polite."}
    write(models=[model], graders=[{"judge": judge}], cases={"source": "cases.csv", "files_under": "~"})
    said = check().stdout
    assert "! Sends the cases to openai/x at http://127.0.0.1:9/v1, with the key in MINE." in said
    assert "to the judge openai/x at http://127.0.0.1:9/v1" in said
    assert "the value of TEAM as the header X-Team" in said
    assert "your whole home folder" in said
    assert "Runs no code" in said
    as_json = check("--json").stdout
    assert [sent["role"] for sent in json.loads(as_json)["reach"]["sends"]] == ["model", "judge"]
    assert not any(secret in said + as_json for secret in ("hunter2", "the-value-itself"))


def test_check_explains_a_file_that_does_not_load():
    write(models=[THERE], cases="missing.csv")
    assert (check().exit_code, "http://127.0.0.1:9/v1" in check().stdout) == (2, True)


def test_check_names_a_retired_model():
    write(models=["anthropic/claude-sonnet-4-5"])
    assert "claude-sonnet-4-5 was retired on" in check().stdout


def test_check_runs_no_code_outside_a_sandbox(monkeypatch):
    for module in ("evalkit.graders.code", "evalkit.cli.file_check"):
        monkeypatch.setattr(f"{module}.available_walls", lambda: "none")
    trace = Path("ran").absolute()
    row = {"input": "f", "tests": "assert f()", "canonical_solution": f"def f(): return open({str(trace)!r}, 'w')"}
    write(cases=[row], graders=[{"code": {"allow_unsandboxed": True}}])
    assert "solutions were not tried" in check().stdout
    assert not trace.exists()


def test_run_says_it_first_and_neither_asks_nor_approves_in_a_script(provider):
    write(models=[provider.settings()])
    result = CliRunner().invoke(main, ["run", str(FILE), "--json"])
    assert result.stderr.startswith(
        f"What w.yaml does when it is run:\n  ! Sends the cases to openai/test-model at {provider.url}"
    )
    assert (result.exit_code, len(provider.calls), approved_for(FILE)) == (0, 2, frozenset())
    assert json.loads(result.stdout)["runs"]


def test_a_terminal_waits_the_first_time_and_again_after_a_change(monkeypatch, capsys):
    from evalkit.cli.announcement import announce

    waits = []
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("evalkit.cli.announcement.time.sleep", waits.append)
    for model in (THERE, THERE, THERE | {"api_key_env": "MINE"}):
        write(models=[model])
        announce(FILE)
    assert waits == [10, 10]
    assert capsys.readouterr().err.count("does when it is run") == 3
    assert sorted(path.name for path in FILE.parent.iterdir()) == ["cases.csv", "w.yaml"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Needs a pseudo-terminal.")
def test_ctrl_c_in_the_wait_sends_and_approves_nothing(provider):
    import pty
    import signal

    write(models=[provider.settings()])
    screen, terminal = pty.openpty()
    with subprocess.Popen([sys.executable, "-m", "evalkit", "run", FILE], stderr=terminal) as command:
        os.close(terminal)
        shown = b""
        while b"Ctrl+C" not in shown:
            shown += os.read(screen, 1000)
        command.send_signal(signal.SIGINT)
        assert command.wait() == 130
    os.close(screen)
    assert (provider.calls, approved_for(FILE)) == ([], frozenset())


def test_an_outside_file_is_never_named_as_if_it_lay_beside_the_workload_file():
    write(cases="../private.csv")
    assert [read["path"] for read in reach_of(read_workload_file(FILE), FILE)["reads"]] == ["../private.csv"]
