import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from evalkit.cli import main
from tests.support.provider import Fault


@pytest.fixture
def evalkit_run(provider):
    folder = Path("project")
    folder.mkdir()
    (folder / "cases.csv").write_text("input,expected\na,a\nb,b\nc,other\n", encoding="utf-8")

    def invoke(*flags, **keys):
        settings = {"name": "letters", "cases": "cases.csv", "graders": ["exact"], "models": [provider.settings()]}
        (folder / "letters.yaml").write_text(json.dumps(settings | keys), encoding="utf-8")
        return CliRunner().invoke(main, ["run", "project/letters.yaml", *flags])

    return invoke


def test_it_prints_the_score_and_keeps_runs_beside_the_file(evalkit_run):
    result = evalkit_run("--concurrency", "2")
    assert (result.exit_code, "2 of 3 passed (67%)" in result.stdout) == (0, True)
    (record,) = Path("project/runs").glob("letters-*/record.json")
    assert json.loads(record.read_text(encoding="utf-8"))["retries"]["concurrency"] == 2


def test_json_is_alone_on_standard_output_with_a_run_for_each_model(evalkit_run, provider):
    result = evalkit_run("--json", models=[provider.settings(), {"recorded": "expected"}], attempts=2)
    assert [run["score"]["passed"] for run in json.loads(result.stdout)["runs"]] == [4, 6]


@pytest.mark.parametrize(("least", "code"), [(0.5, 0), (0.9, 1)])
def test_a_missed_criterion_exits_1(evalkit_run, least, code):
    assert evalkit_run(criteria=[{"min_pass_rate": least}]).exit_code == code


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"promt": "x"}, "Did you mean 'prompt'"),
        ({"prompt": "{{ inptu }}"}, "Did you mean 'input'"),
        ({"models": []}, "names no model"),
        ({"models": [{"name": "openai/x", "api_base": "http://127.0.0.1:9", "api_key_env": "UNSET"}]}, "UNSET"),
        ({"format": 2}, "newer evalkit"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_no_call(evalkit_run, provider, keys, advice):
    result = evalkit_run(**keys)
    assert (result.exit_code, advice in result.stderr, "Traceback" in result.output) == (2, True, False)
    assert provider.calls == []


def test_a_run_with_no_result_does_not_pass_for_a_success(evalkit_run, provider):
    provider.script = lambda call: Fault(500)
    assert evalkit_run(models=[provider.settings(retries=0)]).exit_code == 2
