from pathlib import Path

import pytest
from junitparser import Error, Failure, JUnitXml, Skipped

from tests.support.gate import FILE, gate, let_days_pass, passing, write_project
from tests.support.provider import Fault

OUT = Path("reports/evals.xml")


def suites(*flags, exits):
    assert gate("--junit", str(OUT), *flags).exit_code == exits
    return list(JUnitXml.fromfile(str(OUT)))


def having(kind, suite):
    return [test for test in suite if any(isinstance(result, kind) for result in test.result)]


def test_only_a_missed_criterion_is_a_failure(provider):
    criteria = [{"min_pass_rate": 0.9}, {"must_pass": ["c0"]}]
    write_project(models=[provider.settings(retries=0), {"recorded": "expected"}], criteria=criteria, attempts=2)
    provider.script = lambda call: Fault(500) if call.prompt == "19" else passing(8)(call)
    bad, good = suites(exits=1)
    assert [(suite.tests, suite.failures, suite.errors, suite.skipped) for suite in (bad, good)] == [
        (22, 1, 0, 12),
        (22, 0, 0, 0),
    ]
    [missed] = having(Failure, bad)
    assert ("90%" in missed.name, "16 of 40 passed" in missed.result[0].message) == (True, True)
    case = having(Skipped, bad)[0]
    assert (case.name, "Reply: no idea" in case.system_out) == ("c8: 8", True)
    assert case.result[0].message.startswith("Did not pass in 2 of 2 attempts")
    assert len({(test.classname, test.name) for suite in (bad, good) for test in suite}) == 44


def test_a_green_run_shows_its_failed_case_and_the_age_of_its_replies(provider):
    write_project(models=[provider.settings()])
    provider.script = passing(19)
    [first] = suites(exits=0)
    let_days_pass(9)
    [suite] = suites(exits=0)
    assert (suite.failures, suite.errors, suite.skipped) == (0, 0, 1)
    assert {fact.name: fact.value for fact in suite.properties()}["reused_replies"] == "20"
    assert "Reused 20 of 20 replies, up to 9 days old" in next(iter(suite)).system_out
    [fresh] = suites("--fresh", exits=0)
    assert [(test.classname, test.name) for test in fresh] == [(test.classname, test.name) for test in first]


def test_it_is_xml_whatever_the_cases_and_replies_hold():
    awkward = (
        "".join(map(chr, range(1, 32))) + ']]></skipped><failure a="&amp;"/>\ufffe\uffff\x85 田中 🙂' + "x" * 50_000
    )
    cases = [{"id": "<a&b>\x1b", "input": awkward, "expected": "4\x00", "bot": awkward}]
    write_project(cases=cases, models=[{"recorded": "bot", "name": '"bot" <1>'}], criteria=[])
    [suite] = suites(exits=0)
    [_no_criteria, case] = suite
    assert (suite.failures, '<failure a="&amp;"/>' in case.system_out, "田中" in case.system_out) == (0, True, True)
    assert OUT.stat().st_size < 10_000


@pytest.mark.parametrize("script", [lambda call: f"SECRET {call.prompt}", lambda call: Fault(400, "SECRET is refused")])
def test_held_out_text_stays_out(provider, script):
    cases = [{"id": f"h{n}", "input": f"SECRET {n}", "expected": "SECRET", "holdout": "yes"} for n in range(8)]
    write_project(cases=cases, models=[provider.settings()])
    provider.script = script
    assert gate("--junit", str(OUT), "--holdout", "--concurrency", "1").exit_code in (1, 2)
    assert (JUnitXml.fromfile(str(OUT)).tests > 0, "secret" in OUT.read_text("utf-8").lower()) == (True, False)


def test_no_result_is_an_error_in_place_of_the_last_result(provider):
    write_project(models=[provider.settings()])
    suites(exits=0)
    write_project(models=[provider.settings()], promt="x")
    [suite] = suites(exits=2)
    assert "Did you mean 'prompt'" in having(Error, suite)[0].result[0].message

    write_project(models=[provider.settings(), provider.settings(name="openai/b", api_key_env="UNSET")])
    assert [(suite.failures, suite.errors) for suite in suites(exits=2)] == [(0, 0), (0, 1)]

    write_project(models=[provider.settings(max_tokens=1, price=[0, 100_000])])
    assert [(suite.failures, suite.errors) for suite in suites("--max-cost", "0.25", exits=2)] == [(0, 1)]


@pytest.mark.parametrize("target", [FILE, FILE / "out.xml"])
def test_a_place_that_cannot_take_it_is_refused_before_any_call(provider, target):
    write_project(models=[provider.settings()])
    before = FILE.read_bytes()
    assert (gate("--junit", str(target)).exit_code, provider.calls, FILE.read_bytes()) == (2, [], before)


def test_a_file_without_criteria_says_that_it_gates_nothing():
    write_project(3, models=[{"recorded": "id"}], criteria=[])
    result = gate("--junit", "out.xml")
    assert (result.exit_code, "any score exits with 0" in result.stderr) == (0, True)
    assert "any score exits with 0" in Path("out.xml").read_text(encoding="utf-8")
    write_project(3, models=[{"recorded": "input"}])
    assert "no criteria" not in gate("--junit", "out.xml").stderr + Path("out.xml").read_text(encoding="utf-8")
