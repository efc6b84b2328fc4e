"""Bad rows, chat files in older shapes, and files that belong to other tools."""

import json
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.cases.formats.bad_rows import BadRows
from evalkit.workload.configuration import cases_from_file
from evalkit.workload.file import read_workload_file
from tests.cases.test_logs import CALL, assistant, lines, user


def chat(number, **more):
    return {"messages": [user(f"Question {number}"), assistant(f"Answer {number}")], **more}


def replies(cases, column="last reply"):
    return ek.run(ek.Workload("w", cases=cases), ek.Recorded(column)).results.reply.tolist()


@pytest.fixture
def dirty():
    rows = [json.dumps(chat(number)) for number in range(1, 11)]
    rows[1] = rows[1].replace("assistant", "asssistant")
    rows[3], rows[5], rows[9] = '{"messages": []}', '"just text"', rows[9][:30]
    Path("chats.jsonl").write_text("\n".join(rows), encoding="utf-8")
    return "chats.jsonl"


def test_one_message_names_every_bad_row_and_offers_to_skip_them(dirty):
    with pytest.raises(
        BadRows, match=r"line 2.*asssistant.*line 4.*blank.*line 6.*line 10.*skip_bad_rows=True"
    ) as caught:
        ek.load_cases(dirty)
    assert caught.value.count == 4
    assert "skip_bad_rows" not in caught.value.problem


def test_skipped_rows_are_told_on_screen_and_in_the_record(dirty):
    cases = ek.load_cases(dirty, skip_bad_rows=True)
    assert [case.get("last reply")[-1] for case in cases] == list("135789")
    assert "Left out 4 that could not be read (lines 2, 4, 6 and 10), and kept 6." in repr(cases)
    assert "asssistant" in repr(cases)
    run = ek.run(
        ek.Workload("w", cases=cases.sample(3), graders=[ek.graders.Pattern("Answer")]), ek.Recorded("last reply")
    )
    assert run.record["task_set"]["selection"]["skipped"]["numbers"] == [2, 4, 6, 10]
    assert "Left out 4" in repr(run)


def test_a_workload_file_can_skip_them(dirty):
    Path("w.yaml").write_text(f"cases: {{source: {dirty}, skip_bad_rows: true}}\n", encoding="utf-8")
    assert len(cases_from_file(read_workload_file(Path("w.yaml")), Path("w.yaml"))) == 6


def test_saving_never_deletes_the_rows_that_were_skipped(dirty):
    before = Path(dirty).read_bytes()
    for path in (None, dirty):
        with pytest.raises(ek.EvalkitError):
            ek.load_cases(dirty, skip_bad_rows=True).save(path)
    assert Path(dirty).read_bytes() == before


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("id,input\na,One\nb,Two, shifted\nc,Three\n", ["a", "c"]),
        ("id,input\na,One\nb,Two\na,Again\n", ["a", "b"]),
        ("id,input,holdout\na,One,no\nb,Two,perhaps\n", ["a"]),
        ("thread,role,text\na,user,Hi\na,agent,Yo\nb,user,Hi\nb,agnet,Yo\nb,user,Well?\n", ["a"]),
    ],
)
def test_each_kind_of_bad_row_can_be_skipped(text, kept):
    with pytest.raises(BadRows):
        ek.load_cases(text)
    assert [case.id for case in ek.load_cases(text, skip_bad_rows=True)] == kept


def test_a_file_with_no_good_row_is_still_refused():
    with pytest.raises(ek.EvalkitError, match="robot"):
        ek.load_cases([{"messages": [{"role": "robot", "content": "Hi"}]}], skip_bad_rows=True)


def test_nested_lists_of_messages_and_an_id_that_never_changes():
    nested = {"id": "root", "messages": [[user("Hi"), assistant("Yo")], user("Well?"), assistant("Fine.")]}
    cases = ek.load_cases([nested, chat(2, id="root")])
    assert cases[0].input == [user("Hi"), assistant("Yo"), user("Well?")]
    assert cases[0].id != cases[1].id
    assert "'id' is the same in every row" in repr(cases)


def test_the_closing_reply_moves_row_by_row_also_within_a_nested_column():
    talks = [[user("A"), assistant("a") | {"weight": 1}], [user("B")], [user("C"), assistant("c"), assistant("And c.")]]
    for rows in ([{"messages": talk} for talk in talks], [{"conversation": {"messages": talk}} for talk in talks]):
        cases = ek.load_cases(rows)
        assert [case.input for case in cases] == [[user(text)] for text in "ABC"]
        assert [case.get("last reply") for case in cases] == ["a", None, "c\n\nAnd c."]
        assert "blank in item 2" in repr(cases)
        assert "And c." not in json.dumps(cases[2].get("conversation"))


def test_wrapped_questions_and_replies_are_not_taken_for_json():
    rows = [{"inputs": {"query": "Hi", "shop": "Bern"}, "outputs": {"response": "hello"}, "bot": assistant("hello")}]
    cases = ek.load_cases(rows)
    assert cases[0].input == "Hi"
    assert "{{ inputs.shop }}" in repr(cases)
    workload = ek.Workload("w", cases=cases, graders=[ek.graders.Format(json=True)])
    for column in ("outputs", "outputs.response", "bot"):
        row = ek.run(workload, ek.Recorded(column)).results.iloc[0]
        assert (row.reply, row.outcome) == ("hello", "fail")
    (case,) = ek.load_cases([{"input": user("Hi"), "expected": assistant("Yo")}])
    assert (case.input, case.expected) == ([user("Hi")], "Yo")


def test_real_json_stays_json():
    row = {
        "input": {"text": "Hi", "lang": "en"},
        "bot": {"answer": "yes"},
        "staff": '{"role": "admin", "content": "x"}',
    }
    cases = ek.load_cases([row])
    assert json.loads(cases[0].input) == row["input"]
    assert (replies(cases, "bot"), replies(cases, "staff")) == (['{"answer": "yes"}'], [row["staff"]])


def test_alpacas_instruction_is_sent_once(provider):
    rows = [
        {"instruction": "Name a tree.", "input": "", "output": "Oak"},
        {"instruction": "Shout.", "input": "hi", "output": "HI"},
    ]
    cases = ek.load_cases(lines(rows))
    assert ([case.input for case in cases], replies(cases)) == (["Name a tree.", "Shout.\n\nhi"], ["Oak", "HI"])
    assert ek.load_cases(cases.save("again.csv")).version == ek.load_cases("again.csv").version == cases.version
    ek.run(ek.Workload("w", cases=cases[1:], prompt="{{ instruction }} / {{ input }}"), provider.model())
    assert provider.calls[0].prompt == "Shout. / hi"


@pytest.mark.parametrize(
    "steps",
    [
        [{**assistant(None), "tool_calls": [CALL]}, {"role": "tool", "tool_call_id": "c1", "content": "shipped"}],
        [{"role": "assistant", "function_call": CALL["function"]}, {"role": "function", "content": "shipped"}],
        [{"from": "function_call", "value": json.dumps(CALL["function"])}, {"from": "observation", "value": "shipped"}],
        [
            assistant([{"type": "tool_use", "id": "c1", "name": "find_order", "input": {"order_id": "A17"}}]),
            user([{"type": "tool_result", "tool_use_id": "c1", "content": "shipped"}]),
        ],
    ],
)
def test_trajectory_and_a_judge_see_logged_calls_in_any_shape(steps, provider):
    talks = [
        [user("Where is A17?"), *steps, assistant("Shipped.")],
        [user("And B2?"), steps[0]],
        [user("Hi"), assistant("Yo")],
    ]
    cases = ek.load_cases([{"messages": talk} for talk in talks])
    path = ek.graders.Trajectory(required=[{"name": "find_order", "arguments": {"order_id": "A17"}}])
    run = ek.run(ek.Workload("w", cases=cases, graders=[path]), ek.Recorded("last reply"))
    assert run.results.outcome.tolist() == ["pass", "pass", "fail"]
    judged = ek.Workload("j", cases=cases[:1], graders=[ek.graders.Judge(provider.model(), "Is it true?")])
    ek.run(judged, ek.Recorded("last reply"))
    assert all(word in provider.calls[0].prompt for word in ("find_order", "A17", '"result": "shipped"'))


def test_a_log_that_never_shows_a_call_proves_nothing_about_calls():
    workload = ek.Workload("w", cases=[chat(1)], graders=[ek.graders.Trajectory(forbidden=["refund"])])
    assert ek.run(workload, ek.Recorded("last reply")).results.outcome.tolist() == ["ungraded"]


@pytest.mark.parametrize("assertion", ["icontains:lima", "is-json", "not-contains: Cusco", "similar(0.8):Lima", "fn:1"])
def test_promptfoos_assertions_are_not_answers(assertion):
    cases = ek.load_cases(
        [{"question": "Peru?", "__expected": assertion}, {"question": "Mali?", "__expected": "Bamako"}]
    )
    assert [case.expected for case in cases] == [None, None]
    assert "promptfoo" in repr(cases)
    assert ek.load_cases([{"question": "Mali?", "__expected": "Bamako"}])[0].expected == "Bamako"


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.yaml", "prompts: ['Say {{x}}']\nproviders: [echo]\ntests: [{vars: {x: 1}}]", "promptfoo's configuration"),
        ("a.yaml", "task: sums\ndataset_path: a/b\ndoc_to_text: Q", "lm-evaluation-harness task"),
        ("a.yaml", "cases: a.csv\nprompt: Hi\ngraders: [label]", "workload file"),
        ("a.json", '{"evalId": "e", "results": {"results": [{"prompt": "Hi"}]}}', "ek.load_run"),
        ("a.parquet", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull"),
    ],
)
def test_a_file_that_holds_no_cases_is_named_for_what_it_is(name, text, said):
    Path(name).write_text(text, encoding="utf-8")
    with pytest.raises(ek.EvalkitError, match=said):
        ek.load_cases(name)


def test_columns_a_and_b_are_options_only_if_an_answer_chooses_and_can_be_graded_either_way():
    two_bots = ek.load_cases("question,a,b\nPeru?,Lima,Cusco\n")
    options = ek.load_cases("question,a,b,answer\nPeru?,Lima,Cusco,a\n")
    assert (two_bots[0].choices, options[0].choices) == (None, ["Lima", "Cusco"])
    assert replies(two_bots, "b") == replies(options, "b") == ["Cusco"]
