"""What a set of cases carries into a run."""

from base64 import b64encode
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.api.result import state_of
from tests.support.cases import png, write


def test_a_scan_is_sent_stored_and_part_of_the_replys_key(provider):
    write("set/a.png", png())
    write("set/b.txt", "Total: 12")
    path = write("set/a.csv", "input,expected,document\nTotal?,12,a.png\nTotal?,12,b.txt\n")

    def run():
        return ek.run(ek.Workload("w", cases=path, graders=["number"]), provider.model())

    provider.script = lambda _: "12"
    first = run()
    sent = str([call.body for call in provider.calls])
    assert f"data:image/png;base64,{b64encode(png()).decode()}" in sent
    assert "Total: 12" in sent
    write("set/a.png", png("blue"))
    run()
    assert len(provider.calls) == 3
    assert state_of(ek.load_run(first.export("a.zip"))).stored.cases[0].files["document"].content == png()


@pytest.mark.local_model
def test_a_model_that_can_not_see_is_refused():
    write("a.png", png())
    with pytest.raises(ek.EvalkitError, match=r"can't read images such as a\.png"):
        ek.run(ek.Workload("w", cases=[{"input": "What?", "image": "a.png"}]), ek.Model("local"))


def test_holdouts_stay_out_of_ordinary_runs_and_their_own_are_counted(provider):
    cases = ek.load_cases("input,expected,holdout\nopen,a,\nPRIVATE,b,yes\n")
    workload = ek.Workload("w", cases=cases, graders=["exact"])
    assert ek.run(workload, provider.model()).score.cases == 1
    assert not any(b"PRIVATE" in path.read_bytes() for path in Path("runs").rglob("*") if path.is_file())
    runs = [ek.run(workload, provider.model(), holdout=True, draw=draw) for draw in (1, 1, 2)]
    assert [run.record["task_set"]["holdout_runs"] for run in runs] == [1, 1, 2]
    assert [call.prompt for call in provider.calls] == ["open", "PRIVATE", "PRIVATE"]


def test_text_reaches_the_model_as_typed(provider):
    texts = ["{# note", "{{total}}", 'a < b & "c"', "{{ Question }}"]
    cases = ek.load_cases([{"Question": text} for text in texts])
    ek.run(ek.Workload("w", cases=cases, prompt='Reply as {"city": "..."}: {{ Question }}'), provider.model())
    assert {call.prompt for call in provider.calls} == {f'Reply as {{"city": "..."}}: {text}' for text in texts}
    with pytest.raises(ek.EvalkitError, match="Did you mean 'Question'"):
        ek.Workload("w", cases=cases, prompt="{{ qustion }}")


@pytest.mark.parametrize(
    ("row", "grader"),
    [("input,expected\na,tbd", "number"), ("input,expected\na,", "exact"), ("input,A,B,expected\na,x,y,E", "choice")],
)
def test_a_case_that_can_not_be_graded_stops_the_run_before_any_call(provider, row, grader):
    with pytest.raises(ek.EvalkitError, match="row 2"):
        ek.run(ek.Workload("w", cases=write("a.csv", row), graders=[grader]), provider.model())
    assert provider.calls == []


def test_the_card_repeats_the_cheap_findings():
    path = write("a.csv", "input,expected\na,x\nb,y\nA,y\n")
    run = ek.run(ek.Workload("w", cases=path, graders=["exact"]), ek.Recorded("expected"))
    assert "1 input has two different answers (rows 2 and 4)" in repr(run)
