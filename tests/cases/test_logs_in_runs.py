"""Dotted names, and a workload's system prompt over a logged one."""

import zipfile

import pytest

import evalkit as ek
from evalkit.progress.batch import Batch
from evalkit.runs import plan
from evalkit.workload.prompts import build_request
from tests.cases.test_logs import SYSTEM, assistant, completion, user

PLANS = ["platinum", "basic", "basic", "platinum"]


@pytest.fixture
def cases():
    return ek.load_cases(
        [
            {
                "request": {"model": "m", "messages": [SYSTEM, user(f"Question {number}")]},
                "response": completion(assistant("yes" if number else "no")),
                "metadata": {"account": {"plan": name}, "email": f"p{number}@example.test"},
            }
            for number, name in enumerate(PLANS)
        ]
    )


def graded(cases, **settings):
    return ek.run(
        ek.Workload("w", cases=cases, graders=[ek.graders.Pattern("yes")], **settings), ek.Recorded("last reply")
    )


def test_a_dotted_name_slices_samples_and_fills_a_prompt(cases, provider):
    run = graded(cases)
    table = run.slices("metadata.account.plan")
    assert table[["slice", "passed"]].to_numpy().tolist() == [["platinum", 1], ["basic", 2]]
    assert list(run.record["slices"]) == ["metadata.account.plan"]
    assert {case.get("metadata.account.plan") for case in cases.sample(2, by="metadata.account.plan")} == set(PLANS)
    one = cases.sample(1, where={"Metadata.Account.Plan": "basic"})
    ek.run(ek.Workload("w", cases=one, prompt="{{ metadata.account.plan }}: {{ input }}"), provider.model())
    assert provider.calls[0].prompt.startswith("basic: Question")


def test_a_misspelt_dotted_name_is_refused_everywhere(cases):
    name = "metadata.acount.plan"
    for attempt in (
        lambda: graded(cases).slices(name),
        lambda: cases.sample(2, by=name),
        lambda: graded(cases, prompt=f"{{{{ {name} }}}}"),
        lambda: graded(cases, criteria=[ek.Criterion(min_pass_rate=0.5, where={name: "basic"})]),
    ):
        with pytest.raises(ek.EvalkitError, match=r"Did you mean 'metadata\.account\.plan'"):
            attempt()


@pytest.mark.parametrize("withhold", [{"redact": ["metadata"]}, {"scores_only": True}])
def test_a_criterion_on_a_nested_value_survives_withholding_its_column(cases, withhold):
    run = graded(cases, criteria=[ek.Criterion(min_pass_rate=0.9, where={"metadata.account.plan": "platinum"})])
    run.export("out.zip", **withhold)
    with zipfile.ZipFile("out.zip") as bundle:
        text = b"".join(map(bundle.read, bundle.namelist()))
    assert b"example.test" not in text
    assert (b"platinum" in text) == ("scores_only" in withhold)
    assert ek.verify("out.zip").ok
    assert ek.load_run("out.zip").record["criteria"][0]["status"] == run.record["criteria"][0]["status"]


def test_the_workloads_system_prompt_replaces_the_logged_one_for_model_and_judge(cases, provider):
    judge = ek.graders.Judge(provider.model(), "Is it kind?")
    workload = ek.Workload("w", cases=cases[:1], system="Be kind.", graders=[judge])
    run = ek.run(workload, provider.model())
    assert provider.calls[0].messages == [{"role": "system", "content": "Be kind."}, user("Question 0")]
    assert "Be brief." not in provider.calls[1].prompt
    assert "replaces the logged one" in workload._repr_mimebundle_()["text/html"]
    assert "not reused" not in repr(run)
    ek.run(ek.Workload("w", cases=cases[:1]), provider.model())
    assert provider.calls[-1].messages == [SYSTEM, user("Question 0")]


def test_a_run_says_why_replies_to_both_system_prompts_are_not_reused(cases, provider, monkeypatch, capsys):
    workload = ek.Workload("w", cases=cases, system="Be kind.", graders=[ek.graders.Pattern("Question")])
    with monkeypatch.context() as released:
        released.setattr(plan, "build_request", lambda spec, case, **_: build_request(spec, case, both_systems=True))
        ek.run(workload, provider.model())
    note, said_by_then = "The stored replies to 4 cases are not reused", []
    assert note in Batch(workload._spec, [provider.model()]).forecast().sentence
    provider.script = lambda call: said_by_then.append(capsys.readouterr().err) or call.prompt
    run = ek.run(workload, provider.model())
    assert [len(call.messages) for call in provider.calls] == [3] * 4 + [2] * 4
    assert note in said_by_then[0]
    assert note in repr(run)


def test_a_comparison_knows_that_the_logged_system_prompt_was_sent(cases, provider):
    def compared(cases):
        workloads = (
            ek.Workload("w", cases=cases, system=text, graders=[ek.graders.Pattern("e")]) for text in (None, "Be kind.")
        )
        return repr(ek.compare(*(ek.run(workload, provider.model()) for workload in workloads)))

    said = compared(cases)
    assert "(logged system prompt)" in said
    assert "(new system prompt)" in said
    assert "no system prompt" not in said
    assert "(no system prompt)" in compared([{"input": "Hello"}])


def test_a_chat_files_metadata_is_sliced_by_its_parts_and_not_as_json():
    chat = [user("Hello"), assistant("yes")]
    rows = [{"id": at, "messages": chat, "metadata": {"plan": name}} for at, name in enumerate(PLANS)]
    assert list(graded(ek.load_cases(rows)).record["slices"]) == ["metadata.plan"]


def test_a_row_that_was_left_out_is_not_said_to_lack_a_reply():
    endings = [[assistant("yes")], [{"role": "asssistant", "content": "yes"}], []]
    rows = [{"messages": [user(f"Question {at}"), *ending]} for at, ending in enumerate(endings)]
    assert "'last reply' is blank in item 3," in repr(ek.load_cases(rows, skip_bad_rows=True))
