import json
import subprocess
import sys

import pytest

import evalkit as ek
from tests.support.jobs import echo_workload, numbered_cases, prompts
from tests.support.provider import Fault, Provider

pytestmark = pytest.mark.slow


def test_a_second_run_makes_no_call_and_says_so(provider, capsys):
    first = ek.run(echo_workload(), provider.model())
    record = (first.path / "record.json").read_bytes()
    second = ek.run(echo_workload(), provider.model(timeout=7, retries=1), concurrency=2)
    assert (len(provider.calls), second.path, second.score.passed) == (20, first.path, 20)
    assert (first.path / "record.json").read_bytes() == record
    assert "No new calls; 20 stored replies reused" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "workload"),
    [
        ({"name": "openai/other"}, {}),
        ({"max_tokens": 9}, {}),
        ({"temperature": 0.5}, {}),
        ({}, {"system": "Be brief."}),
        ({}, {"examples": [("a", "a")]}),
    ],
)
def test_any_change_to_the_request_is_asked_afresh(provider, model, workload):
    cases = numbered_cases(3)
    first = ek.run(echo_workload(cases), provider.model())
    second = ek.run(echo_workload(cases, **workload), provider.model(**model))
    assert len(provider.calls) == 6
    assert first.path != second.path


def test_another_endpoint_is_asked_afresh(provider):
    ek.run(echo_workload(), provider.model())
    with Provider() as other:
        ek.run(echo_workload(), other.model())
    assert len(other.calls) == 20


def test_attempts_and_draws_are_separate_calls_that_each_come_back(provider):
    provider.script = lambda call: f"reply {call.number}"
    workload = echo_workload(numbered_cases(1))

    def replies(**options):
        return ek.run(workload, provider.model(), **options).results["reply"].tolist()

    three, redrawn = replies(attempts=3), replies(attempts=3, draw=2)
    assert len({*three, *redrawn}) == 6
    assert (replies(attempts=3), replies(attempts=3, draw=2)) == (three, redrawn)
    assert replies(attempts=4) == [*three, "reply 7"]


def test_identical_requests_are_separate_calls_and_keep_their_own_replies(provider):
    provider.script = lambda call: f"reply {call.number}"
    twins = [{"id": name, "input": "same", "expected": "x"} for name in "abc"]

    def replies(cases):
        return dict(ek.run(echo_workload(cases), provider.model()).results[["case_id", "reply"]].values)

    first = replies(twins)
    assert len(set(first.values())) == 3
    assert replies(twins[:0:-1]) == {"c": first["c"], "b": first["b"]}
    assert replies([twins[0] | {"id": "new"}, *twins]) == first | {"new": "reply 4"}


def test_only_errors_are_called_again_and_usage_is_counted_once(provider):
    model = provider.model(retries=0, price=(1_000_000, 0))
    wrong = {f"word{n}" for n in range(5)}
    provider.script = lambda call: (
        Fault(500) if call.prompt in ("word8", "word9") else "no" * (call.prompt in wrong) + call.prompt
    )
    first = ek.run(echo_workload(), model)
    assert first.results["outcome"].value_counts().to_dict() == {"pass": 13, "fail": 5, "error": 2}
    provider.script = lambda call: call.prompt
    second = ek.run(echo_workload(), model)
    assert prompts(provider.calls[20:]) == ["word8", "word9"]
    assert (second.score.passed, second.path) == (15, first.path)
    assert (second.record["usage"]["input_tokens"], second.record["usage"]["cost_usd"]) == (20, pytest.approx(20))


def test_reordering_rows_and_editing_one_input_calls_only_that_one(provider):
    cases = numbered_cases()
    first = ek.run(echo_workload(cases), provider.model())
    reordered = ek.run(echo_workload(cases[::-1]), provider.model())
    assert reordered.path == first.path
    assert reordered.results["case_id"].tolist() == [case["id"] for case in cases[::-1]]
    cases[4]["input"] = "edited"
    edited = ek.run(echo_workload(cases[::-1]), provider.model()).results
    assert prompts(provider.calls[20:]) == ["edited"]
    assert edited["reply"].tolist() == edited["input"].tolist()


def test_a_new_label_tag_or_grader_costs_nothing_and_no_stale_grade_is_kept(provider):
    cases = numbered_cases()
    ek.run(echo_workload(cases), provider.model())
    cases[0] |= {"expected": "corrected", "tags": "odd"}
    assert ek.run(echo_workload(cases), provider.model()).score.passed == 19
    never = ek.run(echo_workload(cases, graders=lambda reply, case: False), provider.model())
    assert (never.score.passed, len(provider.calls), never.record["time"]["reused_replies"]) == (0, 20, 20)


def test_a_price_given_later_prices_the_stored_replies(provider):
    assert ek.run(echo_workload(), provider.model()).record["usage"]["cost_usd"] is None
    priced = ek.run(echo_workload(), provider.model(price=(1000, 2000)))
    assert (len(provider.calls), priced.record["usage"]["cost_usd"]) == (20, pytest.approx(0.06))


def test_a_torn_last_line_costs_only_that_reply(provider):
    folder = ek.run(echo_workload(), provider.model()).path
    lines = (folder / "replies.jsonl").read_bytes().splitlines(keepends=True)
    (folder / "replies.jsonl").write_bytes(b"".join(lines[:13]) + lines[13][:40])
    partial = ek.load_run(folder)
    assert (partial.complete, partial.record["complete"], partial.score.value) == (False, False, None)
    assert partial.results["cause"].value_counts().to_dict() == {"not_run": 7}
    assert "could not be read (line 14)" in repr(partial)
    assert ek.run(echo_workload(), provider.model()).score.passed == 20
    assert prompts(provider.calls[20:]) == sorted(json.loads(line)["text"] for line in lines[13:])


@pytest.mark.parametrize("name", ["record.json", "cases.jsonl"])
def test_a_damaged_run_is_named_harms_no_other_and_is_mended_for_free(provider, name):
    damaged = ek.run(echo_workload(), provider.model()).path
    (damaged / name).write_bytes((damaged / name).read_bytes()[:150])
    with pytest.raises(ek.EvalkitError, match=f"damaged: its {name}"):
        ek.load_run(damaged)
    assert ek.run(echo_workload(numbered_cases(2), system="Hi."), provider.model()).complete
    mended = ek.run(echo_workload(), provider.model())
    assert (mended.path, ek.load_run(damaged).score.passed, len(provider.calls)) == (damaged, 20, 22)


def test_a_run_in_a_newer_format_is_neither_read_nor_overwritten(provider):
    record = ek.run(echo_workload(), provider.model()).path / "record.json"
    record.write_text(record.read_text().replace('"format": 1', '"format": 2'))
    for action in (lambda: ek.load_run(record.parent), lambda: ek.run(echo_workload(), provider.model())):
        with pytest.raises(ek.EvalkitError, match="format 2, from a newer evalkit"):
            action()
    assert '"format": 2' in record.read_text()


def test_own_graders_run_again_and_other_grades_make_a_new_run(provider):
    rejected = set()

    def helper_decides(reply, case):
        return reply.text not in rejected

    def run():
        return ek.run(echo_workload(graders=helper_decides), provider.model())

    first = run()
    assert run().path == first.path
    rejected.add("word7")
    changed = run()
    assert changed.path != first.path
    assert (ek.load_run(first.path).score.passed, ek.load_run(changed.path).score.passed) == (20, 19)
    assert (run().path, len(provider.calls)) == (changed.path, 20)


def test_regrading_makes_no_call_shows_the_flips_and_is_the_run_those_graders_would_make(provider):
    provider.script = lambda call: f"I think {call.prompt} fits" if call.prompt == "word3" else call.prompt
    exact = ek.run(echo_workload(), provider.model())
    label = ek.load_run(exact.path).regrade(["label"])
    assert (exact.score.passed, label.score.passed, len(provider.calls)) == (19, 20, 20)
    assert "1 grade changed" in repr(label)
    assert "I think word3 fits" in label._repr_mimebundle_()["text/html"]
    assert ek.run(echo_workload(graders="label"), provider.model()).path == label.path


def test_a_stored_run_comes_back_without_litellm(provider, repository):
    ek.run(echo_workload(), provider.model())
    script = f"""
import sys; sys.path.insert(0, {str(repository)!r})
import evalkit as ek
from tests.support.jobs import echo_workload
run = ek.run(echo_workload(), ek.Model(**{provider.settings()!r}))
print(run.score.passed, [name for name in ("litellm", "datasets", "altair", "scipy") if name in sys.modules])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert (done.stdout.strip(), len(provider.calls)) == ("20 []", 20)
